// `node transpile.mjs COMPONENT FOLDER` is `jco transpile --instantiation`, without the rest of jco's weight.
import { transpile, writeFiles } from "@bytecodealliance/jco-transpile";

const [component, outDir] = process.argv.slice(2);
await writeFiles((await transpile(component, { outDir, instantiation: "async" })).files);
