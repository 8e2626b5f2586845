import { execFile } from "node:child_process";

/** imp's answer to an event, or undefined if imp is missing or fails. */
function askImp(cwd, event) {
  return new Promise((resolve) => {
    // imp leaves a link to itself in that folder.
    const env = { ...process.env, PATH: `${process.env.PATH}:${process.env.HOME}/.local/state/imp` };
    const child = execFile("imp-tui", ["hook", "pi"], { cwd, env, timeout: 20_000 }, (error, answer) => {
      try {
        resolve(error ? undefined : JSON.parse(answer));
      } catch {
        resolve(undefined);
      }
    });
    child.stdin.on("error", () => {}).end(JSON.stringify({ cwd, ...event }));
  });
}
