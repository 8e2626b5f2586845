// Offers Pi the commands and skills beside this file. One that Pi has loaded already, from the project or
// from the user's own folders, wins. Flags could not do that without a warning for each name.
import { readdirSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const here = path.dirname(fileURLToPath(import.meta.url));

export default function offer(pi) {
  pi.on("resources_discover", () => {
    const loaded = new Set(pi.getCommands().map(({ name }) => name));
    const lacking = (folder, prefix, ...turnedOffBy) =>
      turnedOffBy.some((flag) => process.argv.includes(flag))
        ? []
        : readdirSync(path.join(here, folder))
            .filter((name) => !name.startsWith(".") && !loaded.has(prefix + path.basename(name, ".md")))
            .map((name) => path.join(here, folder, name));
    return {
      promptPaths: lacking("commands", "", "--no-prompt-templates", "-np"),
      skillPaths: lacking("skills", "skill:", "--no-skills", "-ns"),
    };
  });
}
