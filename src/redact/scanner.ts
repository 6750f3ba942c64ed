/** Looks for known secrets in a stream of bytes, as UTF-8 or UTF-16, also where one spans two chunks. */
export class SecretScanner {
  private readonly needles: Buffer[];
  private readonly overlap: number;
  private tail: Buffer = Buffer.alloc(0);

  constructor(secrets: string[]) {
    // Without its last zero byte, little-endian ASCII matches big-endian text too.
    this.needles = secrets.flatMap((secret) => [Buffer.from(secret), Buffer.from(secret, "utf16le").subarray(0, -1)]);
    this.overlap = Math.max(1, ...this.needles.map((needle) => needle.length));
  }

  /** Whether a secret ends within this chunk. The chunk may be reused afterwards. */
  finds(chunk: Buffer): boolean {
    const seam = Buffer.concat([this.tail, chunk.subarray(0, this.overlap)]);
    this.tail = Buffer.from((chunk.length > this.overlap ? chunk : seam).subarray(-this.overlap));
    return this.needles.some((needle) => seam.includes(needle) || chunk.includes(needle));
  }
}
