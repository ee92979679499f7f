import { Refused } from "./api.js";
import { button } from "./buttons.js";
import { make, text } from "./dom.js";
import { attempt, tell } from "./forms.js";

const inWords = (numbers) => `${numbers.length > 1 ? "lines" : "line"} ${new Intl.ListFormat("en").format(numbers.map(String))}`;

/** The settings, or only `problems` if a file of theirs cannot be read. */
export async function readSettings(api) {
  try {
    return await api("GET", "/settings");
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return { problems: { file: error.message }, ignored: [] };
  }
}

/** What stands above every panel: the mistakes in the settings, with a way out, and what the folder asks for in vain. */
export async function troubleOf({ problems, ignored }, api, reload) {
  const messages = Object.values(problems);
  const lines = messages.length ? await api("GET", "/settings/bad-lines").catch(() => []) : [];
  const mend = async () => {
    await api("DELETE", "/settings/bad-lines");
    await reload();
    tell(`Commented out ${inWords(lines)} of the config.`);
  };
  return [
    messages.length > 0 && make("p.problem", { role: "alert" }, messages.join("\n")),
    lines.length > 0 && text("div.actions", button(`Comment out ${inWords(lines)}`, () => attempt(mend))),
    ...ignored.map((words) => text("p.warn", words)),
  ].filter(Boolean);
}
