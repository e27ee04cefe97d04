// Requests to the API, for the release in the address.

import { current, queryString } from "./address.js";

const PAGE_ROWS = 10_000;

export const url = (route, asked = {}) =>
  `v1/${route}${queryString({ release: current().asked.release, ...asked })}`;

export async function request(address, { headers, ...options } = {}) {
  const response = await fetch(address, {
    ...options,
    headers: { "Genefloor-Quiet-Errors": "1", ...headers },
  }).catch(() => {
    throw new Error("The server cannot be reached. Check the connection, and try again.");
  });
  if (response.ok && !response.headers.has("Genefloor-Status")) return response;
  const problem = await response.json().catch(() => ({}));
  const status = Number(response.headers.get("Genefloor-Status") ?? response.status);
  const message = problem.detail ?? `The server answered with the status ${status}.`;
  throw Object.assign(new Error(message), { status });
}

// The answer with the rows of all its pages, unless `limit` asks for one.
export async function get(route, asked = {}, options = {}) {
  const page = async (place) => (await request(url(route, { ...asked, ...place }), options)).json();
  const answer = await page({});
  while (!asked.limit && answer.next && answer.rows.length < answer.total) {
    const more = await page({ release: answer.release, offset: answer.rows.length });
    answer.rows = answer.rows.concat(more.rows);
  }
  return answer;
}

// The same rows as the server writes them in TSV, its pages joined.
export async function tsv(route, asked, answer, options = {}) {
  const parts = [];
  for (let offset = 0; offset < answer.rows.length; offset += PAGE_ROWS) {
    const limit = Math.min(PAGE_ROWS, answer.rows.length - offset);
    const place = { release: answer.release, format: "tsv", offset, limit };
    const text = await (await request(url(route, { ...asked, ...place }), options)).text();
    parts.push(offset ? text.slice(text.indexOf("\n") + 1) : text);
  }
  return new Blob(parts, { type: "text/tab-separated-values" });
}
