// The functions that Go gives to the files in this folder. Guests never see this object.

type Bytes = ArrayBufferLike | ArrayBufferView;
/** A string stands for its UTF-8. */
type Data = Bytes | string;
/** Device, mode, links, inode, size, blocks, and the times of access, modification and change. */
type StatFields = number[];

/** A constructor whose prototype is put together as its file runs, which the checker can't follow. */
type Assembled = any;

declare const host: {
  // Loading code.
  library(name: string): (exports: object, require: Function, module: object, host: object) => void;
  libraryName(importer: string, relative: string): string;
  builtins(): string[];
  loadEntry(lendRequire: () => void): Promise<void> | Function;
  entryExports(): any;
  resolve(specifier: string, referrer: string, forRequire: boolean): string;
  loadFile(path: string): [format: "json" | "commonjs" | "module", content: any, namespace?: object];

  // The engine.
  runJobs(): void;
  takeRejection(): Promise<unknown> | undefined;
  classOf(value: unknown): string;
  internals(value: unknown): any[];
  namedKeys(array: object, hiddenToo?: boolean): string[];
  captureStack(error: object, above?: string): void;
  callerText(): string;
  frameLimit(limit: number): void;
  plainJSON(value: unknown, indent?: string): string | undefined;
  heapUsed(): number;
  architecture(): string;

  // The exec. Times are in milliseconds from its start.
  entry(): string;
  env(): string[];
  zone(): string;
  memoryLimit(): number;
  input(): unknown;
  setValue(json: string): void;
  exit(code: number): never;
  uptime(): number;
  loopTime(): number;
  busyTime(): number;

  // Tasks, which Go runs beside the guest.
  wait(milliseconds: number): [task: number, error: Error | undefined, value: any] | undefined;
  readInput(): number;

  // The host's tools. A call is a task, whose value is the result as JSON and whether that has a long number.
  listTools(): string[];
  callTool(name: string, json: string): number;

  // HTTP. Headers are lines of "name:value". A body of true is to come through sendBody.
  request(method: string, url: string, headers: string, body?: Data | true): [exchange: number, task: number];
  sendBody(exchange: number, data?: Data): number;
  receiveBody(exchange: number): number;
  endExchange(exchange: number): void;

  // Descriptors. A negative position is the file's own.
  open(path: string, flags: number, mode: number): number;
  close(fd: number): void;
  read(fd: number, into: Bytes, position: number): number;
  readAll(fd: number): ArrayBuffer;
  write(fd: number, data: Data, position?: number): number;
  copyData(from: number, to: number): void;
  fstat(fd: number): StatFields;
  ftruncate(fd: number, length: number): void;
  fsync(fd: number): void;
  pathOf(fd: number, call: string): string;

  // Paths.
  stat(path: string, mayBeMissing?: boolean): StatFields | undefined;
  lstat(path: string, mayBeMissing?: boolean): StatFields | undefined;
  readdir(path: string): [names: string[], types: number[]];
  readlink(path: string): string;
  realpath(path: string): string;
  access(path: string, mode: number): void;
  mkdir(path: string, mode: number): void;
  rmdir(path: string): void;
  unlink(path: string): void;
  removeAll(path: string): void;
  rename(from: string, to: string): void;
  link(from: string, to: string): void;
  symlink(target: string, path: string): void;
  chmod(path: string, mode: number): void;
  utimes(path: string, accessed: number, modified: number, ofLink: boolean): void;
  chdir(path: string): void;
  cwd(): string;
  umask(mask?: number): number;

  // Bytes and text.
  decode(bytes: Bytes, encoding: string): string;
  decodeLegacy(bytes: Bytes, encoding: string): string | undefined;
  encode(text: string, encoding: string): ArrayBuffer;
  utf8Length(text: string): number;
  isUtf8(bytes: Bytes): boolean;
  compare(a: Bytes, b: Bytes): number;
  indexOf(bytes: Bytes, needle: Bytes): number;
  lastIndexOf(bytes: Bytes, needle: Bytes): number;
  displayWidth(text: string): number;
  domainToASCII(name: string): string;
  domainToUnicode(name: string): string;
  newCollator(locale: string, numeric: boolean, sensitivity: string): number;
  collate(collator: number, a: string, b: string): number;
  findZone(name: string): number | undefined;
  zoneAt(zone: number, time: number): [offsetSeconds: number, abbreviation: string];

  // Hashing and compression.
  newHash(name: string, hmacKey?: Data): number;
  updateHash(hash: number, data: Data): void;
  copyHash(hash: number): number;
  finishHash(hash: number): ArrayBuffer;
  pbkdf2(password: Data, salt: Data, iterations: number, length: number, hash: string): ArrayBuffer;
  fillRandom(bytes: Bytes): void;
  equalInConstantTime(a: Bytes, b: Bytes): boolean;
  crc32(data: Data, previous: number): number;
  newCompressor(format: string, level: number): number;
  compress(compressor: number, data: Data, then: "" | "flush" | "end"): ArrayBuffer;
  newDecompressor(format: string): number;
  decompress(decompressor: number, data: Data, last: boolean, enough: number): [output: ArrayBuffer, more: boolean];
};
