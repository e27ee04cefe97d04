// The API's reference, from its OpenAPI description.

import { request } from "../api.js";
import { distinct, h, heading, section } from "../dom.js";
import { table } from "../table.js";

export async function api() {
  const { paths, components } = await (await request("v1/openapi.json")).json();
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({ ...route, path, method, tag: route.tags[0] })));
  const base = new URL("v1", location.href);
  return [
    heading("For developers", "HTTP API", "The same rows as the command and the Python package, as " +
      "JSON, TSV, CSV or Parquet. Every answer names its release. Clients can be generated from ",
    h("a", { href: "v1/openapi.json" }, "the OpenAPI description"), "."),
    h("pre", {}, `curl '${base}/tregs?tissue=brain&top=10'\n` +
      `curl -F library=@abundance.tsv '${base}/call?species=human&format=tsv'`),
    distinct(routes, "tag").map((tag) => section(tag, null, routes
      .filter((route) => route.tag === tag)
      .map((route) => h("details", {},
        h("summary", {}, h("code", {}, `${route.method.toUpperCase()} ${route.path}`), " ",
          h("span.small", {}, withCode(route.description))),
        table(`Parameters of ${route.path}`, parameters(route, components), [
          ["name", "Name"], ["place", "In"], ["type", "Type"], ["preset", "Default"],
          ["description", "Meaning", { prose: true, cell: withCode }],
        ]))))),
  ];
}

const withCode = (text) => (text ?? "").split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));

function parameters({ parameters: inAddress = [], requestBody }, components) {
  const [content] = Object.values(requestBody?.content ?? {});
  const body = content ? components.schemas[content.schema.$ref.split("/").pop()] : { properties: {} };
  const inBody = Object.entries(body.properties).map(([name, schema]) =>
    ({ name, schema, in: "body", required: body.required.includes(name) }));
  return [...inBody, ...inAddress].map(({ name, schema, required, in: place }) => ({
    name, place, type: typeOf(schema), description: schema.description ?? schema.anyOf?.[0].description,
    preset: required ? "required" : String(schema.default ?? ""),
  }));
}

function typeOf(schema) {
  if (schema.anyOf) return schema.anyOf.map(typeOf).filter((type) => type !== "null").join(", ");
  if (schema.items) return `${typeOf(schema.items)}, repeatable`;
  if (schema.contentMediaType || schema.format === "binary") return "file";
  return schema.enum?.join(", ") ?? schema.const ?? schema.type;
}
