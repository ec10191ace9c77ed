// @ts-check
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {vscode.ExtensionContext} context */
exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration("cinch").get("path", "cinch");
  const client = new LanguageClient(
    "cinch",
    "Cinch",
    { command, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "cinch" })),
      synchronize: { fileEvents: vscode.workspace.createFileSystemWatcher("**/{*.cinch,cinch.toml}") },
    },
  );
  context.subscriptions.push(client);
  await client.start().catch(() => {
    vscode.window.showErrorMessage(`Cannot start \`${command} lsp\`. Put it on the path, or set \`cinch.path\`, and reload.`);
  });
};
