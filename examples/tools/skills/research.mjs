/** @param {Response} response */
async function json(response) {
  if (!response.ok) throw new Error(`${response.url}: ${response.status} ${await response.text()}`);
  return /** @type {any} */ (await response.json());
}

/**
 * @param {string} query
 * @returns {Promise<{ title: string, url: string, description: string }[]>}
 */
export async function search(query) {
  const url = "https://api.search.brave.com/res/v1/web/search?" + new URLSearchParams({ q: query, count: "3" });
  return (await json(await fetch(url, { headers: { accept: "application/json" } }))).web?.results ?? [];
}

/**
 * @param {string} prompt
 * @param {string} model
 * @returns {Promise<string>}
 */
export async function generate(prompt, model) {
  const response = await fetch("https://api.anthropic.com/v1/messages", {
    method: "POST",
    headers: { "anthropic-version": "2023-06-01", "content-type": "application/json" },
    body: JSON.stringify({ model, max_tokens: 300, messages: [{ role: "user", content: prompt }] }),
  });
  /** @type {{ text?: string }[]} */
  const blocks = (await json(response)).content;
  return blocks.map((block) => block.text ?? "").join("");
}
