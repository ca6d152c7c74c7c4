// Calls to the workbench, which passes them on to the coordinator.
import { h } from "./dom.js";
import { sentence } from "./words.js";

const given = document.querySelector("meta[name=key]");
if (given.content) localStorage.setItem("key", given.content);
given.remove();
history.replaceState(null, "", `/${location.hash}`);

export class Failure extends Error {
  constructor(message, status) {
    super(sentence(message));
    this.status = status;
  }
}

export function leave() {
  document.body.replaceChildren();
  location.replace("/locked");
}

async function send(path, body) {
  const isForm = body instanceof FormData;
  const response = await fetch(`/api/${path}`, {
    method: "POST",
    headers: { "Workbench-Key": localStorage.getItem("key"), ...(!isForm && { "Content-Type": "application/json" }) },
    body: isForm ? body : JSON.stringify(body ?? {}),
  }).catch(() => {
    throw new Failure("the workbench does not answer; check that it still runs in its terminal", 0);
  });
  if (response.status === 401) leave();
  if (!response.ok) throw new Failure((await response.json()).error, response.status);
  return response;
}

export const post = async (path, body) => (await send(path, body)).json();

/** A gRPC call's responses, or the first so many. Fields are named as in the contract. */
export const stream = (method, request, most = "") => post(`call/${method}?most=${most}`, request);

export const call = async (method, request) => (await stream(method, request))[0];

/** A file's contents, as a call takes them. */
export async function encoded(file) {
  const bytes = await file.bytes().catch(() => {
    throw new Failure(`${file.name} cannot be read; drop an image file, and not a folder`);
  });
  return bytes.toBase64();
}

export async function download(path, body, name) {
  const href = URL.createObjectURL(await (await send(path, body)).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
