import { agentDrives, notice, wrap } from "./shared.ts";

// Chrome's own prompts show in no view and no picture, so the agent is told of them. Safety does not depend on this.

wrap(window, "print", (proceed) => (agentDrives() ? notice(window === top ? "print" : "print-frame") : proceed()));

// These hand the page a place on the owner's disk, which only the owner can choose.
for (const name of ["showSaveFilePicker", "showOpenFilePicker", "showDirectoryPicker"])
  if (name in window)
    wrap(window as unknown as Record<string, unknown>, name, (proceed, _, args) => {
      if (!agentDrives()) return proceed(...args);
      notice("disk-picker");
      return Promise.reject(new DOMException("The user aborted a request.", "AbortError"));
    });

/** Tells of a request for permissions if Chrome will ask the owner about one of them. */
function askingFor(names: (args: MediaStreamConstraints[]) => string[]): Parameters<typeof wrap>[2] {
  return (proceed, _, args) => {
    for (const name of agentDrives() && isSecureContext ? names(args) : [])
      navigator.permissions.query({ name } as PermissionDescriptor).then(
        ({ state }) => state === "prompt" && notice("permission"),
        () => {},
      );
    return proceed(...args);
  };
}

for (const name of ["getCurrentPosition", "watchPosition"] as const)
  wrap(
    Geolocation.prototype,
    name,
    askingFor(() => ["geolocation"]),
  );
if ("Notification" in window)
  wrap(
    Notification,
    "requestPermission",
    askingFor(() => ["notifications"]),
  );
if ("MediaDevices" in window)
  wrap(
    MediaDevices.prototype,
    "getUserMedia",
    askingFor(([wanted]) => [wanted?.video ? "camera" : "microphone"]),
  );
