import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { TabInfo } from "../../protocol/driver.ts";
import type { FrozenPicture } from "../../protocol/screen.ts";
import type { Annotation } from "../backend.ts";
import { post } from "./api.ts";
import { Form } from "./controls.tsx";
import { pointIn } from "./picture.ts";
import { SharedValue } from "./shared-value.ts";

type Mark = Annotation["marks"][number];

const MOST_MARKS = 9;
const IMAGE_CHARACTERS = 270_000;

/** The frozen picture with its marks, at the tab's own size. */
function drawMarks(canvas: HTMLCanvasElement, { bitmap, width, height }: Frozen, marks: Mark[]): void {
  const scale = Math.min(1, 2000 / Math.max(width, height));
  const pen = Object.assign(canvas, { width: width * scale, height: height * scale }).getContext(
    "2d",
  ) as CanvasRenderingContext2D;
  pen.scale(scale, scale);
  pen.drawImage(bitmap, 0, 0, width, height);
  Object.assign(pen, { lineWidth: 3, font: "bold 17px system-ui", textAlign: "center", textBaseline: "middle" });
  marks.forEach((mark, index) => {
    pen.strokeStyle = pen.fillStyle = "#d6204b";
    if (mark.width) pen.strokeRect(mark.x, mark.y, mark.width, mark.height ?? 0);
    pen.beginPath();
    pen.arc(mark.x, mark.y, 14, 0, 7);
    pen.fill();
    pen.strokeStyle = pen.fillStyle = "#fff";
    pen.stroke();
    pen.fillText(String(index + 1), mark.x, mark.y + 1);
  });
}

let start: { x: number; y: number } | undefined;

/** A tap sets a pin, and a drag draws a box. */
function markHandlers(
  picture: Frozen,
  marks: Mark[],
  setMarks: (marks: Mark[]) => void,
): JSX.IntrinsicElements["canvas"] {
  return {
    onPointerDown(event) {
      event.currentTarget.setPointerCapture(event.pointerId);
      start = pointIn(picture, event);
    },
    onPointerUp(event) {
      const end = pointIn(picture, event);
      if (!start || marks.length >= MOST_MARKS) return;
      const box = {
        x: Math.min(start.x, end.x),
        y: Math.min(start.y, end.y),
        width: Math.abs(end.x - start.x),
        height: Math.abs(end.y - start.y),
      };
      setMarks([...marks, box.width > 12 && box.height > 8 ? box : start]);
    },
  };
}

function smallJpeg(canvas: HTMLCanvasElement): string {
  for (let quality = 0.8; ; quality *= 0.7) {
    const image = canvas.toDataURL("image/jpeg", quality).split(",")[1] ?? "";
    if (image.length <= IMAGE_CHARACTERS || quality < 0.02) return image;
  }
}

export interface Frozen extends FrozenPicture {
  bitmap: ImageBitmap;
  marks: Mark[];
  note: string;
}

/** The picture that is being marked. It outlasts a look at another view. */
export const draft = new SharedValue<Frozen | undefined>(undefined);

/** Has the bridge take a picture of a tab, and note what is where in it. */
export async function freeze({ agent, id: tab }: TabInfo): Promise<void> {
  const picture = await post<FrozenPicture>("/api/screen/freeze", { agent, tab });
  if (!picture) return;
  const bytes = Uint8Array.from(atob(picture.data), (letter) => letter.charCodeAt(0));
  draft.set({ ...picture, bitmap: await createImageBitmap(new Blob([bytes])), marks: [], note: "" });
}

/** A frozen picture to mark, with the note that goes with it. */
export function Annotate({
  frozen,
  zoomed,
  onDone,
}: {
  frozen: Frozen;
  zoomed: boolean;
  onDone(sent: boolean): void;
}): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { marks, note } = frozen;
  const setMarks = (changed: Mark[]) => draft.set({ ...frozen, marks: changed });
  useLayoutEffect(() => void (canvas.current && drawMarks(canvas.current, frozen, marks)), [frozen.id, marks]);
  const submit = async () => {
    const image = smallJpeg(canvas.current as HTMLCanvasElement);
    if (await post("/api/annotate", { frozen: frozen.id, note, marks, image })) onDone(true);
  };
  return (
    <>
      <div class={`stage ${zoomed ? "zoomed" : ""}`} tabIndex={zoomed ? 0 : undefined}>
        <canvas
          {...markHandlers(frozen, marks, setMarks)}
          ref={canvas}
          role="img"
          aria-label="Frozen picture of the tab"
        />
      </div>
      <p class="quiet">
        The picture is frozen, and your note goes to {frozen.agent}. Tap for a pin, drag for a box: {marks.length} of{" "}
        {MOST_MARKS}.
      </p>
      <Form submit={submit}>
        <input
          aria-label="Note for the agent"
          placeholder="What should the agent know?"
          maxLength={2000}
          value={note}
          onInput={({ currentTarget }) => draft.set({ ...frozen, note: currentTarget.value })}
        />
        <button type="submit" class="primary" disabled={!note && !marks.length}>
          Send
        </button>
        <button type="button" disabled={!marks.length} onClick={() => setMarks(marks.slice(0, -1))}>
          Undo
        </button>
        <button type="button" onClick={() => onDone(false)}>
          Cancel
        </button>
      </Form>
    </>
  );
}
