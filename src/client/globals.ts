import type { Globals } from "../program/globals.ts";

// For an editor, in a program's file: /// <reference types="pikobot-browser-bridge/globals" />

declare global {
  const goto: Globals["goto"];
  const back: Globals["back"];
  const press: Globals["press"];
  const hover: Globals["hover"];
  const drag: Globals["drag"];
  const scroll: Globals["scroll"];
  const dialog: Globals["dialog"];
  const upload: Globals["upload"];
  const signIn: Globals["signIn"];
  const click: Globals["click"];
  const type: Globals["type"];
  const select: Globals["select"];
  const fill: Globals["fill"];
  const text: Globals["text"];
  const see: Globals["see"];
  const has: Globals["has"];
  const rows: Globals["rows"];
  const read: Globals["read"];
  const url: Globals["url"];
  const wait: Globals["wait"];
  const expect: Globals["expect"];
  const tool: Globals["tool"];
  const log: Globals["log"];
  const values: Globals["values"];
}
