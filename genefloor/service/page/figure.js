// A figure that the server draws.

import { request, url } from "./api.js";
import { h, later } from "./dom.js";

export function figure(route, asked, caption) {
  return later(request(url(route, asked)).then(async (response) => {
    const src = URL.createObjectURL(await response.blob());
    const image = h("img", { src, alt: caption, onload: () => URL.revokeObjectURL(src) });
    return h("figure", {}, h("div.scroll", { tabIndex: 0 }, image), h("figcaption", {}, caption));
  }), "Drawing…");
}
