// What PDF.js takes for granted and Node.js 20 lacks. Its legacy build supplies the rest of the newer language itself.

function supply(owner: object, name: string, value: unknown): void {
  if (!(name in owner)) Object.defineProperty(owner, name, { value, configurable: true, writable: true });
}

// PDF.js makes a matrix as it loads, and otherwise uses the class only for drawing.
supply(globalThis, "DOMMatrix", class {});

supply(Promise, "withResolvers", () => {
  const resolvers = {};
  const promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  return { promise, ...resolvers };
});

// PDF.js uses this to trim the buffers of fonts, so a copy will do.
supply(ArrayBuffer.prototype, "transferToFixedLength", function (this: ArrayBuffer, length = this.byteLength) {
  const copy = new Uint8Array(length);
  copy.set(new Uint8Array(this, 0, Math.min(length, this.byteLength)));
  return copy.buffer;
});
