import { elementOf } from "../dom/ids.ts";
import { focused } from "../dom/tree.ts";
import { directionInList, emptyPoint } from "./drop-point.ts";
import {
  beforeOpening,
  findOption,
  isCollapsed,
  isExpanded,
  leavesPage,
  scrollOptions,
  showsChoice,
} from "./dropdown.ts";
import { offerPaste, selectContext } from "./editors.ts";
import { approach, choose, field, focus, isChecked, position, setWhole, tryFocus } from "./fields.ts";
import { missed, pressLost } from "./press-guard.ts";
import { commit, readBack, remember } from "./read-back.ts";
import { scroll, wheelAt, wheelMoved } from "./scroll.ts";
import { planEdits, rewritten, selectAll, selectPart } from "./selection.ts";

/** What the driver asks of a document before and after it sends input. */
export const inputApi = {
  approach,
  beforeOpening,
  choose,
  commit,
  directionInList,
  emptyPoint,
  field,
  findOption,
  focus,
  isChecked,
  isCollapsed,
  isExpanded,
  leavesPage,
  missed,
  planEdits,
  position,
  pressLost,
  readBack,
  remember,
  rewritten,
  scroll,
  scrollOptions,
  selectAll,
  selectPart,
  setWhole,
  showsChoice,
  tryFocus,
  wheelAt,
  wheelMoved,
  selectContext: (id: number): void => selectContext(elementOf(id)),
  paste: (id: number, text: string): boolean => offerPaste(focused() ?? elementOf(id), text),
};
