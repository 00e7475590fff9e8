// Runs each request's body in a new Dynamic Worker, and answers with the JSON of its default export's result.
const main = `import run from "./guest.js"; export default { fetch: async () => Response.json(await run()) };`;

export default {
  async fetch(request, env) {
    const modules = { "main.js": main, "guest.js": await request.text() };
    const code = { compatibilityDate: "2026-01-01", mainModule: "main.js", modules, globalOutbound: null };
    const worker = env.loader.get(null, () => code);
    return worker.getEntrypoint().fetch("http://guest/");
  },
};
