// The address holds the view and all its choices, so that it can be shared.

export function current() {
  const [view, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return { view, asked: Object.fromEntries(new URLSearchParams(query)) };
}

export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().filter((each) => each != null && each !== "").map((each) => [name, each]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const to = (view, asked = {}) =>
  `#/${view}${queryString({ release: current().asked.release, ...asked })}`;

export const changed = (changes) => to(current().view, { ...current().asked, ...changes });

// Records a choice that the view has already acted on.
export const remember = (changes) => history.replaceState(null, "", changed(changes));
