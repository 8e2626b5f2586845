// Offers Pi the commands, skills and specialists beside this file. One that Pi has already, from the project or
// from the user's own folders, wins. Flags could not do that without a warning for each name.
import { readdirSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const here = path.dirname(fileURLToPath(import.meta.url));

export default function offer(pi) {
  // pi-subagents ranks these below the user's agents and the project's.
  const folders = new Set(process.env.PI_SUBAGENT_EXTRA_AGENT_DIRS?.split(path.delimiter));
  process.env.PI_SUBAGENT_EXTRA_AGENT_DIRS = [...folders.add(path.join(here, "agents"))].join(path.delimiter);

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
