// The files in a drop or a choice, each with its path, and their way to the workbench.
import { Failure, post } from "./api.js";
import { noteActivity, settings } from "./session.js";

const PARCEL_FILES = 100;
const PARCEL_BYTES = 16 << 20;

export const chosenFiles = (files) => files.map((file) => [file.webkitRelativePath || file.name, file]);

/** Folders are opened. It must be called while the drop's event is being handled. */
export async function droppedFiles({ items }) {
  const found = [...items].filter(({ kind }) => kind === "file").map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  return (await Promise.all(found.map((each) => (each instanceof File ? chosenFiles([each]) : below(each))))).flat();
}

async function below(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
    found.push(await Promise.all(batch.map(below)));
  }
  return found.flat(2);
}

/** `advance` is told how many have arrived. */
export async function handOver(files, advance) {
  if (!files.length) throw new Failure("no files were there; drop a manifest with its photos, a folder or a zip");
  const large = files.find(([, file]) => file.size >= settings.max_file_bytes);
  if (large) throw new Failure(`${large[0]} is over ${settings.max_file_bytes / 2 ** 30} GiB; use \`sketchid enroll\``);
  await post("enrollment/clear");
  let done = 0;
  for (const parcel of parcels(files)) {
    const form = new FormData();
    for (const [name, file] of parcel) {
      form.append("name", name);
      form.append("file", file, "file");
    }
    await post("enrollment/add", form);
    noteActivity();
    advance((done += parcel.length));
  }
}

function* parcels(files) {
  let [parcel, size] = [[], 0];
  for (const each of files) {
    if (parcel.length === PARCEL_FILES || (parcel.length && size + each[1].size > PARCEL_BYTES)) {
      yield parcel;
      [parcel, size] = [[], 0];
    }
    parcel.push(each);
    size += each[1].size;
  }
  yield parcel;
}
