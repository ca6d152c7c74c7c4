// Who is working, and the lock that follows idle time.
import { call, leave, post } from "./api.js";
import { pause } from "./dom.js";

const PULSE_MILLISECONDS = 10_000;

export const settings = await post("pulse", { active: true });
export const caller = { user: null, calls: [] };
export const may = (method) => caller.calls.includes(method);

let [active, heard] = [false, Date.now()];
export const noteActivity = () => (active = true);

export async function identify() {
  if (!caller.user) Object.assign(caller, await call("Governance/GetCaller"));
}

export const lock = () => post("lock").finally(leave);

/** The server keeps the time, so that all tabs lock together. If it is gone, the page does. */
async function watch() {
  const idle = 1000 * settings.idle_seconds;
  for (;;) {
    await pause(Math.min(PULSE_MILLISECONDS, idle / 4));
    const was = active;
    active = false;
    await post("pulse", { active: was }).then(
      () => (heard = Date.now()),
      () => Date.now() - heard > Math.min(idle, 3 * PULSE_MILLISECONDS) && leave(),
    );
  }
}

for (const type of ["pointerdown", "pointermove", "keydown", "wheel", "drop"]) {
  addEventListener(type, noteActivity, { capture: true, passive: true });
}
watch();
