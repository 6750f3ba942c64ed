import type { SignInForm } from "./sign-in.ts";
import type { Fit, Purpose, TargetQuery } from "./target.ts";

/** One line of a view, as a document's script hands it over. */
export interface Line {
  /** The number, within its document, of the element that the line stands for. */
  id: number;
  /** Holds a `mark` wherever a ref belongs. */
  text: string;
  kind: "text" | "control" | "frame";
  /** It does not move with the page. */
  pinned?: boolean;
  /** It lies in the margin around the screen. */
  margin?: boolean;
  /** For a frame: the part of it that shows, in the frame's own coordinates. */
  window?: Box;
  /** For a match: its distance from the top of the screen, in screens, or from the top of `pane`, in that pane's heights. */
  distance?: number;
  pane?: number;
  /** For a match: how good it is. The lower, the better. */
  rank?: number;
  /** Its box cuts it off, or it shows only once something is opened. */
  hidden?: "clipped" | "folded";
  /** The header, sidebar, navigation or footer that it lies in. */
  region?: string;
  /** The menu or dialog that it lies in. */
  popup?: number;
  /** For a candidate for a target. */
  fit?: Fit;
  /** For a view: its controls, headings and rows, in order. */
  parts?: LinePart[];
  /** For a view's line with a clock in it: all else that it says. */
  steady?: string;
  /** It is an alert or a status message. */
  live?: boolean;
}

export interface LinePart {
  id: number;
  role: string;
  name: string;
  states?: string[];
  /** Its classes and glyphs, where it shows no words. */
  look?: string[];
}

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface ReadRequest {
  /** `view` and `index` read the screen; the others read the whole document. */
  mode: "view" | "index" | "full" | "text" | "find" | "target";
  /** For a frame: the part of it that shows. */
  window?: Box;
  /** For `text` and `target`: the element to read. For `text`: the number of characters after which to stop. */
  root?: number;
  limit?: number;
  words?: string;
  /** For `text`: each link is followed by its address. */
  links?: boolean;
  target?: TargetQuery & { purpose: Purpose };
}

/** The element that has the focus, and what is selected. */
export interface Focus {
  id: number;
  text: string;
  /** It takes text, or text is selected. */
  writing: boolean;
  selected: boolean;
}

export interface Reading {
  /** Counts a document's readings. */
  serial: number;
  title: string;
  lines: Line[];
  /** Screens of content beyond each edge. */
  above: number;
  below: number;
  /** Changes whenever the document has scrolled. */
  position: string;
  /** The lines of recent views that still exist, but are now off screen or covered. */
  pushedOut: Array<Pick<Line, "id" | "text">>;
  /** Counts the changes that words do not show, such as a new colour. */
  restyles?: number;
  /** A canvas is on screen, so more may have changed than can be read. */
  canvas?: boolean;
  focus?: Focus;
  /** A search stopped before the end, since it had found enough. */
  unfinished?: boolean;
  /** Elements that may have a shadow root which only Chrome can name. */
  hosts?: number[];
  covered: false | "wholly" | "partly";
  wantsOwner?: "sign-in form" | "CAPTCHA";
  /** The form that it wants the owner for. */
  signIn?: SignInForm;
}

// Control characters never survive in page text, so a page cannot write a mark.
export const mark = (id: number): string => `\u0001${id}\u0002`;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the delimiters of a mark
export const MARKS = /\u0001(\d+)\u0002/g;
