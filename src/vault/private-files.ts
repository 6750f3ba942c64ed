import fs from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { BridgeError, codeOf } from "../errors.ts";
import { shellWord } from "../text.ts";

const { O_RDONLY, O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

function unsafe(path: string, fact: string, next: string): BridgeError {
  return new BridgeError("unsafe-file", `${path} ${fact}.`, next);
}

function checkPrivate(path: string, stats: fs.Stats, kind: "file" | "directory"): void {
  if (stats.isSymbolicLink()) throw unsafe(path, "is a link", `Put the ${kind} itself there.`);
  if (kind === "file" ? !stats.isFile() : !stats.isDirectory())
    throw unsafe(path, `is not a regular ${kind}`, "Move it away.");
  if (stats.uid !== process.getuid?.())
    throw unsafe(path, "belongs to another user", "Run as that user, or change its owner.");
  if (stats.mode & 0o077)
    throw unsafe(path, "is open to other users", `Run: chmod ${kind === "file" ? 600 : 700} ${shellWord(path)}`);
  if (kind === "file" && stats.nlink > 1) throw unsafe(path, "has a second hard link", "Remove the other name.");
}

/** Opens first and checks the descriptor, so that nothing can be swapped in between. */
function openChecked(path: string, flags: number): number {
  let fd: number;
  try {
    fd = fs.openSync(path, flags | O_NOFOLLOW | O_NONBLOCK, 0o600);
  } catch (error) {
    if (codeOf(error) === "ELOOP") throw unsafe(path, "is a link", "Put the file itself there.");
    throw error;
  }
  try {
    checkPrivate(path, fs.fstatSync(fd), "file");
    return fd;
  } catch (error) {
    fs.closeSync(fd);
    throw error;
  }
}

function openPrivate(path: string): number {
  return openChecked(path, O_RDONLY);
}

export function openPrivateForAppend(path: string): number {
  return openChecked(path, O_WRONLY | O_APPEND | O_CREAT);
}

/** Undefined where the file does not exist. */
export function readPrivate(path: string): Buffer | undefined {
  let fd: number;
  try {
    fd = openPrivate(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
  try {
    return fs.readFileSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Replaces the file in one step. Without `fsync` it survives a killed process, but not always a power cut. */
export function writePrivate(path: string, text: string, { fsync = true } = {}): void {
  writeFileAtomic.sync(path, text, { mode: 0o600, fsync });
}

export function checkPrivateDirectory(path: string): void {
  checkPrivate(path, fs.lstatSync(path), "directory");
}

export function privateDirectory(path: string): string {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  checkPrivateDirectory(path);
  return path;
}

export function remove(path: string): void {
  fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

export function emptyPrivateDirectory(path: string): string {
  remove(path);
  return privateDirectory(path);
}
