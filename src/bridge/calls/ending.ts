import type { History } from "../../protocol/connector.ts";
import type { Report } from "../../protocol/driver.ts";
import { maskUrls } from "../../redact/urls.ts";
import { type StepTool, TOOLS } from "../../tools/table.ts";

const REMEMBERED = 2000;
const LEAST_LETTERS = 5;
const VIEWS = /^browser_(snapshot|wait_for|get_text)$/;

/** The runs of plain words in a line of a view. A control's name, a quotation and a number may differ next time. */
function phrasesIn(line: string): string[] {
  if (/^(- |Focus:|Address:|Moved:|Downloaded:|\|)| · \w+:\/\/|^\w+:\/\//.test(line)) return [];
  const words = line.replace(/^~ .*→ /, "").replace(/^([+~] )?(#+ |(alert|status)[^:]*: )?/, "");
  // The words before a ref are a control's, unless they head the page or a quotation begins within them.
  const plain = /^\W*#/.test(line) ? words : words.replace(/[^“”„«»「」\]]*\[e\d+\]/g, "\n");
  const pieces = plain.split(/\[e\d+\]|[“„«「"][^“”»」"]*[“”»」"]?|\S*[\d•]\S*|[\n|…()]/);
  return pieces
    .map((piece) => piece.trim().replace(/[.:,;]$/, ""))
    .filter((piece) => (piece.match(/\p{L}/gu)?.length ?? 0) >= LEAST_LETTERS);
}

/** What an agent's last action led to, from which a recorded routine gets its check. It is kept in memory only. */
export class Ending {
  private before = new Set<string>();
  private after: string[] = [];
  private from?: string;
  private to?: string;

  note(tool: StepTool, { url, page, program }: Report): void {
    const acts = TOOLS[tool].effect !== "look" && tool !== "browser_extract";
    if (acts) {
      this.before = new Set([...this.before, ...this.after].slice(-REMEMBERED));
      [this.after, this.from] = [[], this.to];
    }
    this.to = url && URL.parse(maskUrls(url))?.pathname;
    const lines = [
      ...(program?.alerts ?? []),
      ...(acts || VIEWS.test(tool) ? page.flatMap((part) => part.split("\n")) : []),
    ];
    const isAlert = (line: string) => /^([+~] )?(alert|status)/.test(line);
    const isHeading = (line: string) => /^([+~] )?#/.test(line);
    const likeliest = [
      ...lines.filter(isAlert),
      ...lines.filter((line) => !isHeading(line)),
      ...lines.filter(isHeading),
    ];
    this.after = [...new Set([...this.after, ...likeliest.flatMap(phrasesIn)])].slice(0, REMEMBERED);
  }

  describe(hide: (words: string) => string): History["ending"] {
    const phrases = this.after.filter((phrase) => !this.before.has(phrase) && hide(phrase) === phrase);
    return {
      path: this.to === this.from ? undefined : this.to,
      phrases: phrases.slice(0, 10).map((phrase) => phrase.slice(0, 100)),
    };
  }
}
