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

/** @typedef {Record<string, (...operands: any[]) => number | void>} Calls */

/** The module's memory, which moves as it grows. */
class Memory {
  /** @type {WebAssembly.Memory | undefined} */
  exported;

  get view() {
    return new DataView(/** @type {WebAssembly.Memory} */ (this.exported).buffer);
  }

  /** @param {number} at @param {number} length */
  bytes(at, length) {
    return new Uint8Array(/** @type {ArrayBuffer} */ (this.view.buffer), at >>> 0, length >>> 0);
  }

  /** @param {number} at */
  load(at) {
    return this.view.getUint32(at >>> 0, true);
  }

  /** @param {number} at @param {number} value */
  store(at, value) {
    this.view.setUint32(at >>> 0, value, true);
    return 0;
  }

  /** @param {number} at @param {(bigint | number)[]} values */
  storeWide(at, ...values) {
    for (const [i, value] of values.entries()) this.view.setBigUint64((at >>> 0) + 8 * i, BigInt(value), true);
    return 0;
  }

  /** @param {number} vectors @param {number} count */
  parts(vectors, count) {
    return Array.from({ length: count }, (_, i) => this.bytes(this.load(vectors + 8 * i), this.load(vectors + 8 * i + 4)));
  }

  /** The two calls that fetch the arguments or the environment.
   * @param {string} name @param {Uint8Array[]} words @returns {Calls} */
  listCalls(name, words) {
    return {
      [`${name}_sizes_get`]: (count, size) =>
        this.store(count, words.length) + this.store(size, words.reduce((n, word) => n + word.length + 1, 0)),
      [`${name}_get`]: (pointers, text) => {
        for (const [i, word] of words.entries()) {
          this.store(pointers + 4 * i, text);
          this.bytes(text, word.length + 1).fill(0).set(word);
          text += word.length + 1;
        }
        return 0;
      },
    };
  }
}

// WASI's numbers for the errors that files can give.
/** @type {Record<string, number>} */
const ERRORS = {
  EACCES: 2, EAGAIN: 6, EBADF: 8, EBUSY: 10, EDQUOT: 19, EEXIST: 20, EFBIG: 22, EINTR: 27, EINVAL: 28, EIO: 29, EISDIR: 31,
  ELOOP: 32, EMFILE: 33, EMLINK: 34, ENAMETOOLONG: 37, ENFILE: 41, ENODEV: 43, ENOENT: 44, ENOMEM: 48, ENOSPC: 51,
  ENOTDIR: 54, ENOTEMPTY: 55, ENOTSUP: 58, ENXIO: 60, EOVERFLOW: 61, EPERM: 63, EPIPE: 64, EROFS: 69, ESPIPE: 70,
  ESTALE: 72, ETXTBSY: 74, EXDEV: 75,
};

// Descriptors up to this are the standard streams and the root folder, which Node's own WASI serves.
const ROOT = 3;

/** Node's WASI resolves `.`, `..` and links by itself, and not as the system does. These calls pass paths on as they are.
 * @param {typeof import("node:fs")} fs @param {(fd: number) => boolean} isTerminal @param {Memory} memory
 * @returns {Calls} */
function fileCalls(fs, isTerminal, memory) {
  const [READ, SEEK, TELL, WRITE, APPEND, FOLLOW] = [2n, 4n, 32n, 64n, 1, 1];
  const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_DIRECTORY, O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW, O_NOCTTY } = fs.constants;
  /** Node cannot seek, so each position is kept here; it is null where there is none.
   * @typedef {{ fd: number, path: Buffer, flags: number, rights: bigint, position: number | null, names?: Buffer[] }} Open
   * @type {Map<number, Open>} */
  const files = new Map();
  /** @type {(code: string) => never} */
  const fail = (code) => {
    throw Object.assign(new Error(code), { code });
  };
  /** @type {(id: number) => Open} */
  const file = (id) => files.get(id) ?? fail("EBADF");
  /** @type {(folder: number, name: Uint8Array) => Buffer} */
  const within = (folder, name) => Buffer.concat([...(folder === ROOT ? [] : [file(folder).path]), Buffer.from("/"), name]);
  /** @type {(folder: number, at: number, length: number) => Buffer} */
  const path = (folder, at, length) => within(folder, memory.bytes(at, length));
  /** @type {(status: import("node:fs").StatsBase<unknown>) => number} */
  const kindOf = (status) =>
    [status.isBlockDevice(), status.isCharacterDevice(), status.isDirectory(), status.isFile(), false, status.isSocket(),
      status.isSymbolicLink()].indexOf(true) + 1;
  /** @type {(at: number, s: import("node:fs").BigIntStats) => number} */
  const storeStatus = (at, s) => memory.storeWide(at, s.dev, s.ino, kindOf(s), s.nlink, s.size, s.atimeNs, s.mtimeNs, s.ctimeNs);
  /** @type {(old: import("node:fs").Stats, accessed: bigint, modified: bigint, which: number) => [Date, Date]} */
  const times = (old, accessed, modified, which) => [
    which & 2 ? new Date() : which & 1 ? new Date(Number(accessed) / 1e6) : old.atime,
    which & 8 ? new Date() : which & 4 ? new Date(Number(modified) / 1e6) : old.mtime,
  ];

  /** @param {Open} open @param {number} count */
  function advance(open, count) {
    if (open.position !== null) open.position += count;
    return count;
  }

  /** @param {number} id @param {bigint} offset @param {number} whence @param {number} result */
  function seek(id, offset, whence, result) {
    const open = file(id);
    if (open.position === null) fail("ESPIPE");
    const position = Number(offset) + (whence === 0 ? 0 : whence === 1 ? open.position : fs.fstatSync(open.fd).size);
    if (position < 0 || position > Number.MAX_SAFE_INTEGER) fail("EINVAL");
    return memory.storeWide(result, (open.position = position));
  }

  return {
    path_open(folder, lookup, at, length, how, rights, _inherited, flags, result) {
      let mode = rights & WRITE ? (rights & READ ? O_RDWR : O_WRONLY) : O_RDONLY;
      for (const [i, flag] of [O_CREAT, O_DIRECTORY, O_EXCL, O_TRUNC].entries()) mode |= how & (1 << i) ? flag : 0;
      mode |= O_NOCTTY | (flags & APPEND ? O_APPEND : 0) | (lookup & FOLLOW ? 0 : O_NOFOLLOW);
      const name = path(folder, at, length);
      const fd = fs.openSync(name, mode);
      const seeks = !isTerminal(fd) && !fs.fstatSync(fd).isFIFO();
      files.set(fd + ROOT + 1, { fd, path: name, flags, rights, position: seeks ? 0 : null });
      memory.store(result, fd + ROOT + 1);
    },
    path_filestat_get: (folder, lookup, at, length, result) =>
      storeStatus(result, (lookup & FOLLOW ? fs.statSync : fs.lstatSync)(path(folder, at, length), { bigint: true })),
    path_filestat_set_times(folder, lookup, at, length, accessed, modified, which) {
      const name = path(folder, at, length);
      if (lookup & FOLLOW) fs.utimesSync(name, ...times(fs.statSync(name), accessed, modified, which));
      else fs.lutimesSync(name, ...times(fs.lstatSync(name), accessed, modified, which));
    },
    path_create_directory: (folder, at, length) => fs.mkdirSync(path(folder, at, length)),
    path_remove_directory: (folder, at, length) => fs.rmdirSync(path(folder, at, length)),
    path_unlink_file: (folder, at, length) => fs.unlinkSync(path(folder, at, length)),
    path_rename: (a, b, c, d, e, f) => fs.renameSync(path(a, b, c), path(d, e, f)),
    path_link: (a, _lookup, b, c, d, e, f) => fs.linkSync(path(a, b, c), path(d, e, f)),
    path_symlink: (at, length, a, b, c) => fs.symlinkSync(Buffer.from(memory.bytes(at, length)), path(a, b, c)),
    path_readlink: (folder, at, length, room, size, used) =>
      memory.store(used, fs.readlinkSync(path(folder, at, length), "buffer").copy(memory.bytes(room, size))),
    fd_close(id) {
      const { fd } = file(id);
      files.delete(id);
      fs.closeSync(fd);
    },
    fd_read(id, vectors, count, total) {
      const open = file(id);
      memory.store(total, advance(open, fs.readvSync(open.fd, memory.parts(vectors, count), open.position ?? undefined)));
    },
    fd_write(id, vectors, count, total) {
      const open = file(id);
      memory.store(total, advance(open, fs.writevSync(open.fd, memory.parts(vectors, count), open.position ?? undefined)));
      if (open.flags & APPEND && open.position !== null) open.position = fs.fstatSync(open.fd).size;
    },
    fd_pread: (id, vectors, count, offset, total) =>
      memory.store(total, fs.readvSync(file(id).fd, memory.parts(vectors, count), Number(offset))),
    fd_pwrite: (id, vectors, count, offset, total) =>
      memory.store(total, fs.writevSync(file(id).fd, memory.parts(vectors, count), Number(offset))),
    fd_seek: seek,
    fd_tell: (id, result) => seek(id, 0n, 1, result),
    fd_sync: (id) => fs.fsyncSync(file(id).fd),
    fd_datasync: (id) => fs.fdatasyncSync(file(id).fd),
    fd_advise: (id) => void file(id),
    fd_allocate(id, offset, length) {
      if (offset + length > fs.fstatSync(file(id).fd).size) fs.ftruncateSync(file(id).fd, Number(offset + length));
    },
    fd_fdstat_get(id, result) {
      const { fd, flags, rights, position } = file(id);
      const own = position === null ? rights & ~(SEEK | TELL) : rights;
      memory.storeWide(result, kindOf(fs.fstatSync(fd)) | (flags << 16), own, -1);
    },
    fd_fdstat_set_flags: (id, flags) => (flags === file(id).flags ? 0 : fail("ENOTSUP")),
    fd_filestat_get: (id, result) => storeStatus(result, fs.fstatSync(file(id).fd, { bigint: true })),
    fd_filestat_set_size: (id, size) => fs.ftruncateSync(file(id).fd, Number(size)),
    fd_filestat_set_times: (id, accessed, modified, which) =>
      fs.futimesSync(file(id).fd, ...times(fs.fstatSync(file(id).fd), accessed, modified, which)),
    // An entry is the next one's number, an inode, the name's length and a kind, and then the name.
    fd_readdir(id, room, size, first, used) {
      const open = file(id);
      if (first === 0n || !open.names)
        open.names = [Buffer.from("."), Buffer.from(".."), ...fs.readdirSync(open.path, "buffer")];
      let filled = 0;
      for (let i = Number(first); i < open.names.length && filled < size; i++) {
        const name = open.names[i];
        let [inode, kind] = [1n, 0];
        try {
          const status = fs.lstatSync(within(id, name), { bigint: true });
          [inode, kind] = [status.ino || 1n, kindOf(status)];
        } catch {
          // A folder may let its names be listed and nothing more.
        }
        const head = new BigUint64Array([BigInt(i + 1), inode, BigInt(name.length) | (BigInt(kind) << 32n)]);
        filled += Buffer.concat([new Uint8Array(head.buffer), name]).copy(memory.bytes(room + filled, size - filled));
      }
      memory.store(used, filled);
    },
  };
}

/** Node gives the arguments and the environment as text, with U+FFFD for what is not UTF-8. Linux has their bytes.
 * @param {typeof import("node:fs")} fs @param {string[]} words @param {string} source */
function exactly(fs, words, source) {
  const mayDiffer = words.some((word) => word.includes("\uFFFD")) && fs.existsSync(source);
  const known = mayDiffer ? fs.readFileSync(source, "latin1").split("\0").map((word) => Buffer.from(word, "latin1")) : [];
  return words.map((word) => {
    const at = known.findIndex((bytes) => bytes.toString() === word);
    return at < 0 ? Buffer.from(word) : known.splice(at, 1)[0];
  });
}

/** @param {string[]} args @returns {Promise<System>} */
async function nodeSystem(args) {
  // Node would announce that its WASI is experimental, on the program's standard error.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const { WASI } = await import("node:wasi");
  process.emitWarning = emitWarning;
  const [fs, { isatty }, { constants }] = await Promise.all([import("node:fs"), import("node:tty"), import("node:os")]);
  const wasi = new WASI({ version: "preview1", preopens: { "/": "/" } });
  const memory = new Memory();
  const own = fileCalls(fs, isatty, memory);
  const sleeper = new Int32Array(new SharedArrayBuffer(4));

  /** @param {string} name @param {any[]} operands */
  function attempt(name, operands) {
    // Node 20 may crash where Wasm calls its WASI directly, once the memory has grown large.
    if (!own[name] || (name.startsWith("fd_") && operands[0] <= ROOT)) return wasi.wasiImport[name](...operands);
    try {
      return own[name](...operands) ?? 0;
    } catch (error) {
      const { code, errno = 0 } = /** @type {NodeJS.ErrnoException} */ (error);
      if (!code) throw error;
      return ERRORS[code] ?? ERRORS[Object.entries(constants.errno).find(([, n]) => n === -errno)?.[0] ?? ""] ?? ERRORS.EIO;
    }
  }

  /** Node may have set a pipe not to block. The program waits for it all the same.
   * @param {string} name @param {any[]} operands */
  function call(name, operands) {
    for (let milliseconds = 0.05; ; milliseconds = Math.min(2 * milliseconds, 20)) {
      const error = attempt(name, operands);
      if (error !== ERRORS.EAGAIN && error !== ERRORS.EINTR) return error;
      Atomics.wait(sleeper, 0, 0, milliseconds);
    }
  }

  const variables = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
  const folder = Buffer.concat([Buffer.from("CINCH_FOLDER="), fs.realpathSync.native(".", "buffer")]);
  const calls = Object.keys(wasi.wasiImport).map((name) => [name, (/** @type {any[]} */ ...operands) => call(name, operands)]);
  return {
    imports: {
      ...Object.fromEntries(calls),
      ...memory.listCalls("args", exactly(fs, args, "/proc/self/cmdline")),
      ...memory.listCalls("environ", [folder, ...exactly(fs, variables, "/proc/self/environ")]),
      proc_exit: exit,
    },
    run(instance, entry) {
      memory.exported = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
      wasi.initialize({ exports: { memory: memory.exported } });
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
  const decoders = new Map([1, 2].map((stream) => [stream, new TextDecoder("utf-8", { ignoreBOM: true })]));
  const memory = new Memory();

  /** @type {(vectors: number, count: number, total: number, move: (part: Uint8Array) => number) => number} */
  const transfer = (vectors, count, total, move) =>
    memory.store(total, memory.parts(vectors, count).reduce((moved, part) => moved + move(part), 0));

  /** @type {Calls} */
  const calls = {
    ...memory.listCalls("args", args.map((arg) => new TextEncoder().encode(arg))),
    ...memory.listCalls("environ", []),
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
      return memory.storeWide(result, Math.round(milliseconds * 1e6));
    },
    // Only a sleep, which is one relative time. A page may not block, so it spins.
    poll_oneoff(wanted, event, count, total) {
      const view = new DataView(memory.view.buffer, wanted >>> 0);
      const [kind, isAbsolute] = [view.getUint8(8), view.getUint8(40)];
      if (count !== 1 || kind !== CLOCK || isAbsolute) return UNSUPPORTED;
      const end = performance.now() + Number(view.getBigUint64(24, true)) / 1e6;
      while (performance.now() <= end);
      memory.bytes(event, EVENT_SIZE).fill(0).set(memory.bytes(wanted, 8));
      return memory.store(total, 1);
    },
    random_get: (at, length) => (crypto.getRandomValues(memory.bytes(at, length)), 0),
    proc_exit: exit,
  };
  return {
    imports: new Proxy(calls, { get: (known, name) => known[String(name)] ?? (() => UNSUPPORTED) }),
    run(instance, entry) {
      memory.exported = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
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
  // Node would set the standard streams not to block, were it to pass the thread's own on to them.
  const options = { workerData: { script, args }, resourceLimits: { stackSizeMb: 8 }, stdout: true, stderr: true };
  new Worker(new URL(script), options).on("exit", (status) => process.exit(status));
}
