// Runs a Cinch program under Node or in a browser. An engine refuses a whole module for one instruction that it
// lacks, so the module is chosen before it is compiled.

/**
 * @typedef {object} Options
 * @property {string[]} [args] The program's arguments.
 * @property {boolean} [simd] False keeps to the baseline module.
 * @property {Uint8Array} [input] In a browser: standard input.
 * @property {(text: string, stream: number) => void} [write] In a browser: takes streams 1 and 2.
 *
 * @typedef {{ url: URL, simd: boolean }} Variant
 * @typedef {{ imports: WebAssembly.ModuleImports, run: (instance: WebAssembly.Instance, entry: () => void) => number }} System
 */

const IN_NODE = typeof process === "object" && Boolean(process.versions?.node);
const UNAVAILABLE = 69;

// One function, which returns a vector of zeros.
const SIMD_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 8, 1, 6, 0, 65, 0, 253, 15, 11];
// One function, which calls itself in tail position.
const TAIL_CALL_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 10, 6, 1, 4, 0, 18, 0, 11];

/** @param {number[]} probe */
const supports = (probe) => WebAssembly.validate(new Uint8Array(probe));

class Exit {
  /** @param {number} status */
  constructor(status) {
    this.status = status;
  }
}

/** @param {() => void} entry */
function statusOf(entry) {
  try {
    entry();
    return 0;
  } catch (error) {
    if (error instanceof Exit) return error.status;
    throw error;
  }
}

/** @param {number} status */
function exit(status) {
  throw new Exit(status & 255);
}

/** @param {string[]} args @returns {Promise<System>} */
async function nodeSystem(args) {
  // Node would announce that its WASI is experimental, on the program's standard error.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const { WASI } = await import("node:wasi");
  process.emitWarning = emitWarning;
  const env = { ...process.env, PWD: process.cwd() };
  const wasi = new WASI({ version: "preview1", args, env, preopens: { "/": "/" } });
  // Node 20 may crash where Wasm calls one of these directly, once its memory has grown large.
  /** @type {(call: Function) => Function} */
  const wrapped = (call) => (/** @type {unknown[]} */ ...operands) => call(...operands);
  const calls = Object.entries(wasi.wasiImport).map(([name, call]) => [name, wrapped(call)]);
  return {
    imports: { ...Object.fromEntries(calls), proc_exit: exit },
    run(instance, entry) {
      wasi.initialize({ exports: { memory: instance.exports.memory } });
      return statusOf(entry);
    },
  };
}

/** @param {string} text @param {number} stream */
const writeToConsole = (text, stream) => (stream === 1 ? console.log : console.error)(text.replace(/\n$/, ""));

/** The standard streams, the arguments, clocks and entropy; there are no files.
 * @param {string[]} args @param {Options} options @returns {System} */
function browserSystem(args, { input = new Uint8Array(), write = writeToConsole }) {
  const [BAD_FILE, UNSUPPORTED, CLOCK, EVENT_SIZE] = [8, 52, 0, 32];
  const words = args.map((arg) => new TextEncoder().encode(`${arg}\0`));
  const decoders = new Map([1, 2].map((stream) => [stream, new TextDecoder("utf-8", { ignoreBOM: true })]));
  /** @type {WebAssembly.Memory} */
  let memory;
  /** @type {(at: number, length: number) => Uint8Array<ArrayBuffer>} */
  const bytes = (at, length) => new Uint8Array(memory.buffer, at >>> 0, length >>> 0);
  /** @type {(at: number) => number} */
  const load = (at) => new DataView(memory.buffer).getUint32(at >>> 0, true);
  /** @type {(at: number, value: number) => 0} */
  const store = (at, value) => (new DataView(memory.buffer).setUint32(at >>> 0, value, true), 0);

  /** @type {(vectors: number, count: number, total: number, move: (part: Uint8Array) => number) => 0} */
  function transfer(vectors, count, total, move) {
    let moved = 0;
    for (let i = 0; i < count; i++) moved += move(bytes(load(vectors + 8 * i), load(vectors + 8 * i + 4)));
    return store(total, moved);
  }

  /** @type {Record<string, (...operands: number[]) => number | void>} */
  const calls = {
    args_sizes_get: (count, size) => store(count, words.length) + store(size, words.reduce((n, w) => n + w.length, 0)),
    args_get(pointers, text) {
      for (const [i, word] of words.entries()) {
        store(pointers + 4 * i, text);
        bytes(text, word.length).set(word);
        text += word.length;
      }
      return 0;
    },
    environ_sizes_get: (count, size) => store(count, 0) + store(size, 0),
    environ_get: () => 0,
    fd_prestat_get: () => BAD_FILE,
    fd_read(stream, vectors, count, total) {
      if (stream !== 0) return BAD_FILE;
      return transfer(vectors, count, total, (part) => {
        const taken = input.subarray(0, part.length);
        part.set(taken);
        input = input.subarray(taken.length);
        return taken.length;
      });
    },
    fd_write(stream, vectors, count, total) {
      const decoder = decoders.get(stream);
      if (!decoder) return BAD_FILE;
      let text = "";
      transfer(vectors, count, total, (part) => ((text += decoder.decode(part, { stream: true })), part.length));
      write(text, stream);
      return 0;
    },
    clock_time_get(clock, _precision, result) {
      const milliseconds = clock === 0 ? Date.now() : performance.now();
      new DataView(memory.buffer).setBigUint64(result >>> 0, BigInt(Math.round(milliseconds * 1e6)), true);
      return 0;
    },
    // Only a sleep, which is one relative time. A page may not block, so it spins.
    poll_oneoff(wanted, event, count, total) {
      const view = new DataView(memory.buffer, wanted >>> 0);
      const [kind, isAbsolute] = [view.getUint8(8), view.getUint8(40)];
      if (count !== 1 || kind !== CLOCK || isAbsolute) return UNSUPPORTED;
      const end = performance.now() + Number(view.getBigUint64(24, true)) / 1e6;
      while (performance.now() <= end);
      bytes(event, EVENT_SIZE).fill(0).set(bytes(wanted, 8));
      return store(total, 1);
    },
    random_get: (at, length) => (crypto.getRandomValues(bytes(at, length)), 0),
    proc_exit: exit,
  };
  return {
    imports: new Proxy(calls, { get: (known, name) => known[String(name)] ?? (() => UNSUPPORTED) }),
    run(instance, entry) {
      memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
      return statusOf(entry);
    },
  };
}

/** @param {URL} url */
async function read(url) {
  if (IN_NODE) return (await import("node:fs")).readFileSync(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url}: ${response.status}`);
  return response.arrayBuffer();
}

/** The first variant that this engine can run, if there is one.
 * @param {Variant[]} variants @param {Options} options */
function chooseFrom(variants, { simd = !IN_NODE || process.env.CINCH_CPU !== "wasm32" }) {
  const usable = variants.filter((variant) => supports(TAIL_CALL_PROBE) && (!variant.simd || supports(SIMD_PROBE)));
  return usable.find((variant) => simd || !variant.simd) ?? usable.at(0);
}

/** @param {Variant[]} variants @param {Options} options @returns {Promise<number>} The exit status. */
async function runOneOf(variants, options) {
  const variant = chooseFrom(variants, options);
  if (!variant) {
    const missing = supports(TAIL_CALL_PROBE) ? "simd128" : "tail-call";
    (options.write ?? writeToConsole)(`this program cannot run, since this engine lacks: ${missing}\n`, 2);
    return UNAVAILABLE;
  }
  const args = ["program", ...(options.args ?? [])];
  const system = IN_NODE ? await nodeSystem(args) : browserSystem(args, options);
  const { instance } = await WebAssembly.instantiate(await read(variant.url), {
    wasi_snapshot_preview1: system.imports,
  });
  const exports = /** @type {Record<string, () => void>} */ (instance.exports);
  return system.run(instance, () => {
    try {
      exports._start();
    } catch (error) {
      // The engine's own stack is full. The program flushes its output, and reports that as any other trap.
      const isOverflow = error instanceof RangeError || (error instanceof Error && error.name === "InternalError");
      if (!isOverflow || !exports.cinch_overflowed) throw error;
      exports.cinch_overflowed();
    }
  });
}

/** Runs the program if Node was started on this script. A thread can have a deeper stack than the main one.
 * @param {Variant[]} variants @param {string} script */
async function runIfMain(variants, script) {
  if (!IN_NODE) return;
  const { existsSync, realpathSync, writeSync } = await import("node:fs");
  const { fileURLToPath } = await import("node:url");
  const { Worker, isMainThread, workerData } = await import("node:worker_threads");
  if (workerData?.script === script)
    process.exit(await runOneOf(variants, { args: workerData.args, write: (text, stream) => writeSync(stream, text) }));
  const [, main, ...args] = process.argv;
  if (!isMainThread || !main || !existsSync(main) || realpathSync(main) !== fileURLToPath(script)) return;
  const options = { workerData: { script, args }, resourceLimits: { stackSizeMb: 8 } };
  new Worker(new URL(script), options).on("exit", (status) => process.exit(status));
}
