import fs from "node:fs";
import { openPrivateForAppend, readPrivate } from "./private-files.ts";

export interface Rotation {
  fileBytes: number;
  /** How many full files are kept beside the current one, as `NAME.1` (the newest) and so on. */
  keep: number;
}

/** An append-only private file of lines, bounded by rotation. */
export class LineLog {
  private fd?: number;
  private bytes = 0;

  constructor(
    readonly path: string,
    private readonly rotation: Rotation,
  ) {}

  /** The files that exist, oldest first. */
  files(): string[] {
    const names = Array.from({ length: this.rotation.keep + 1 }, (_, age) => this.aged(age));
    return names.reverse().filter((name) => fs.existsSync(name));
  }

  /** A last line that a crash left unfinished was never acknowledged, and is left out. */
  static lines(file: string): string[] {
    return (readPrivate(file)?.toString() ?? "").split("\n").slice(0, -1);
  }

  get empty(): boolean {
    this.open();
    return this.bytes === 0;
  }

  get full(): boolean {
    this.open();
    return this.bytes >= this.rotation.fileBytes;
  }

  append(line: string, { fsync = false } = {}): void {
    if (this.full) this.rotate();
    const fd = this.open();
    try {
      fs.appendFileSync(fd, `${line}\n`);
    } catch (error) {
      this.close();
      throw error;
    }
    this.bytes += Buffer.byteLength(line) + 1;
    if (fsync) fs.fdatasyncSync(fd);
  }

  rotate(): void {
    this.close();
    for (let age = this.rotation.keep; age > 0; age--)
      if (fs.existsSync(this.aged(age - 1))) fs.renameSync(this.aged(age - 1), this.aged(age));
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }

  private aged(age: number): string {
    return age === 0 ? this.path : `${this.path}.${age}`;
  }

  private open(): number {
    if (this.fd !== undefined) return this.fd;
    this.bytes = (readPrivate(this.path)?.lastIndexOf("\n") ?? -1) + 1;
    this.fd = openPrivateForAppend(this.path);
    fs.ftruncateSync(this.fd, this.bytes);
    return this.fd;
  }
}
