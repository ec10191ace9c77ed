// `node browse.mjs PAGE` serves the current folder on this machine, opens the page in headless Chromium, and prints
// what the page posts to /report.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, extname } from "node:path";
import { text } from "node:stream/consumers";

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm" };
const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((what) => `--disable-${what}`);

const server = createServer(async (request, response) => {
  const file = basename(decodeURIComponent(request.url ?? ""));
  if (file === "report") {
    process.stdout.write(await text(request));
    browser.kill();
  } else if (existsSync(file)) {
    response.setHeader("Content-Type", TYPES[extname(file)] ?? "text/plain");
    response.write(readFileSync(file));
  } else {
    response.statusCode = 404;
  }
  response.end();
});
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const flags = ["--headless", "--no-first-run", ...QUIET, `--user-data-dir=${mkdtempSync("chromium-")}`];
flags.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
if (process.getuid?.() === 0) flags.push("--no-sandbox");
const browser = spawn("chromium", [...flags, `http://127.0.0.1:${port}/${process.argv[2]}`], { stdio: "ignore" });
await once(browser, "exit");
server.close().closeAllConnections();
