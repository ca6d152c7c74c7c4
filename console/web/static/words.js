// How values are put for people.

export const SEXES = { F: "Female", M: "Male" };
export const RACES = { A: "Asian", B: "Black", H: "Hispanic", I: "Indigenous", W: "White", O: "Other" };
export const LEAD_STATES = {
  waiting: "Waits for review",
  agreed: "Reviewer agreed",
  disagreed: "Reviewer disagreed",
};
const COMPONENTS = { sift: "Face, SIFT", mlbp: "Face, MLBP", texture: "Texture" };

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text).replace(/\.?$/, ".");
export const number = (count) => count.toLocaleString("en-US");
export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const when = (time) => time.slice(0, 16).replace("T", " ");
export const component = (name) => COMPONENTS[name] ?? capital(name);
export const booking = (record) => `${record.agency} ${record.record_id}`;
export const nameOf = ({ record, since }) => (record ? record.name || "No name" : capital(since));
