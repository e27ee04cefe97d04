// A figure that the server draws.

import { request, url } from "./api.js";
import { h, later } from "./dom.js";

// At this scale, its lettering is the size of the page's.
const SCALE = 0.8;

export function figure(route, asked, caption) {
  return later(request(url(route, asked)).then(async (response) => {
    const src = URL.createObjectURL(await response.blob());
    const image = h("img", { src, alt: caption });
    image.onload = () => {
      URL.revokeObjectURL(src);
      image.style.maxWidth = `${SCALE * image.naturalWidth}px`;
    };
    return h("figure", {}, h("div.scroll", { tabIndex: 0 }, image), h("figcaption", {}, caption));
  }), "Drawing…");
}
