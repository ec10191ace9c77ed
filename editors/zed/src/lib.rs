//! Tells Zed how to start the language server.

use zed_extension_api::{self as zed, Command, LanguageServerId, Result, Worktree};

struct Cinch;

impl zed::Extension for Cinch {
    fn new() -> Self {
        Cinch
    }

    fn language_server_command(
        &mut self,
        _: &LanguageServerId,
        worktree: &Worktree,
    ) -> Result<Command> {
        let command = worktree
            .which("cinch")
            .ok_or("`cinch` is not on the path")?;
        Ok(Command {
            command,
            args: vec!["lsp".into()],
            env: worktree.shell_env(),
        })
    }
}

zed::register_extension!(Cinch);
