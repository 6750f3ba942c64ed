import { expect, test } from "vitest";
import { decodeDataUrl } from "../src/downloads/data-url.ts";

test.each([
  ["data:,Zo%C3%AB", "Zoë", {}],
  ["data:text/csv;charset=utf-8,a%2Cb 100%#end", "a,b 100%", { mime: "text/csv", charset: "utf-8" }],
  ["data:Text/CSV;base64,Pj4%2B", ">>>", { mime: "text/csv" }],
])("%s is decoded with the type that it declares, and no other", async (url, text, declared) => {
  expect(await decodeDataUrl(url)).toEqual({ bytes: Buffer.from(text), ...declared });
});

test("a malformed data address gives no bytes", async () => {
  expect(await decodeDataUrl("data:;base64,YQ==YQ==")).toBeUndefined();
});
