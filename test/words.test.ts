import { expect, test } from "vitest";
import { sameNumber } from "../src/view/numbers.ts";
import { fold } from "../src/view/words.ts";

test.each([
  ["12.50", "1.250", false],
  ["12,50", "1250", false],
  ["1250", "12.50", false],
  ["-5", "5", false],
  ["500", "100", false],
  ["12.50", "12,50 €", true],
  ["1250", "1.250", true],
  ["1250.5", "$1,250.50", true],
  ["1234567", "12,34,567", true],
  ["1234.5", "CHF 1’234.50", true],
  ["-40", "−40,00", true],
  ["007", "7", true],
  ["5550199", "(555) 0199", undefined],
  ["151234567", "+49 151 234 567", undefined],
  ["01022031", "01.02.2031", undefined],
  ["0301234", "030 1234", undefined],
])("%s typed and %s held are the same number: %s", (typed, held, same) => {
  expect(sameNumber(typed, held)).toBe(same);
});

test("marks that people leave out are ignored, and those that make another letter are not", () => {
  const same = (one: string, other: string) => fold(one) === fold(other);
  expect([same("Straße", "STRASSE"), same("Việt", "viet"), same("ﾋﾟｻﾞ", "ピザ"), same("שָׁלוֹם", "שלום")]).not.toContain(
    false,
  );
  expect([same("ピザ", "ビザ"), same("काम", "कम"), same("мой", "мои"), same("ข่าว", "ขาว")]).not.toContain(true);
});
