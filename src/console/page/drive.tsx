import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { TabInfo } from "../../protocol/driver.ts";
import type { Focus, ScreenInput } from "../../protocol/screen.ts";
import { post } from "./api.ts";
import { Action } from "./controls.tsx";
import {
  catchStrayKey,
  FILLER,
  focus,
  focusKeyboard,
  inputs,
  lostInput,
  onInput,
  onKeyDown,
  refreshFocus,
  send,
} from "./drive-input.ts";
import { useShared } from "./shared-value.ts";

function Dialog({ type, message, defaultPrompt = "" }: NonNullable<TabInfo["dialog"]>): JSX.Element {
  const [text, setText] = useState(defaultPrompt);
  return (
    <div class="banner">
      <p>
        The page says: <q>{message}</q>
      </p>
      <div class="actions">
        {type === "prompt" && (
          <input aria-label="Answer" value={text} onInput={({ currentTarget }) => setText(currentTarget.value)} />
        )}
        <Action run={() => send({ type: "dialog", accept: true, text })}>OK</Action>
        {type !== "alert" && <Action run={() => send({ type: "dialog", accept: false })}>Cancel</Action>}
      </div>
    </div>
  );
}

function Options({ options }: { options: NonNullable<Focus["options"]> }): JSX.Element {
  return (
    <select
      aria-label="Choose from the page's list"
      onChange={({ currentTarget }) => send({ type: "choose", index: currentTarget.selectedIndex })}
    >
      {options.map(({ label, ...states }, index) => (
        <option key={index} {...states}>
          {label}
        </option>
      ))}
    </select>
  );
}

/** It leaves the focus in the keyboard's field, so that typing goes on. */
function Key({ label, input }: { label: string; input: ScreenInput }): JSX.Element {
  const press = ({ detail }: MouseEvent) => {
    send(input);
    if (detail) focusKeyboard();
  };
  return (
    <button type="button" onMouseDown={(event) => event.preventDefault()} onClick={press}>
      {label}
    </button>
  );
}

/** It stays until it is dismissed, also after the drive has ended. */
export function LostInput(): JSX.Element | null {
  const why = useShared(lostInput);
  if (!why) return null;
  return (
    <div class="banner bad actions" role="alert">
      <span class="grow">
        Some of your typing or tapping may not have arrived, and nothing has been sent since. {why}
      </span>
      <Action run={() => lostInput.set(undefined)}>I will check the page</Action>
    </div>
  );
}

/** By agent, the note that is being written. It outlasts a look at another view. */
const notes = new Map<string, string>();

interface Props {
  agent: string;
  tab?: TabInfo;
  fingerDrags: boolean;
  onFingerDrags(): void;
}

export function DriveControls({ agent, tab, fingerDrags, onFingerDrags }: Props): JSX.Element {
  const handBack = async () => (await post("/api/control/return", { note: notes.get(agent) })) && notes.delete(agent);
  const focused = useShared(focus);
  useEffect(() => {
    focus.set(undefined);
    refreshFocus();
  }, [tab?.id, tab?.url]);
  useEffect(() => {
    addEventListener("keydown", catchStrayKey);
    return () => removeEventListener("keydown", catchStrayKey);
  }, []);
  const origin = focused?.origin ?? (tab && /^\w+:\/\/[^/]*/.exec(tab.url)?.[0]);
  return (
    <>
      {tab?.dialog && <Dialog key={tab.dialog.message} {...tab.dialog} />}
      <p class="origin">
        What you type goes to <b>{origin?.startsWith("http") ? origin : "a page with no site"}</b>
      </p>
      <div class="actions">
        <label class="keyboard">
          Type here
          {/* A password field: phone keyboards neither correct nor remember what goes into one. */}
          <input
            id="keyboard"
            type="password"
            autocomplete="off"
            onFocus={({ currentTarget }) => (currentTarget.value = FILLER)}
            onKeyDown={onKeyDown}
            onInput={onInput}
          />
        </label>
        <Key label="Tab" input={{ type: "key", key: "Tab" }} />
        <Key label="Enter" input={{ type: "key", key: "Enter" }} />
        <Key label="Back" input={{ type: "back" }} />
        <button type="button" class="touch" aria-pressed={fingerDrags} onClick={onFingerDrags}>
          Drag
        </button>
        {focused?.options && <Options options={focused.options} />}
      </div>
      {/* Not a form: Enter after a password that went to the wrong field must not send it to the agent. */}
      <div class="actions">
        <input
          aria-label="Note for the agent"
          placeholder="Note for the agent"
          maxLength={2000}
          defaultValue={notes.get(agent)}
          onInput={({ currentTarget }) => notes.set(agent, currentTarget.value)}
        />
        <Action class="primary" run={() => inputs.run(handBack)}>
          Hand back
        </Action>
      </div>
    </>
  );
}
