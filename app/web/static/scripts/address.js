// The part of the address after "?", which holds what a view shows, so that Back and a reload return to it.

export function addressQuery() {
  return new URLSearchParams(location.hash.slice(1).split("?").slice(1).join("?"));
}

/** `#/path?…`, without the values that are empty. */
export function link(path, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return `#/${path}${query.size > 0 ? `?${query}` : ""}`;
}

/** Changes some of the values, and does not load the view again. */
export function remember(values) {
  const path = location.hash.slice(2).split("?")[0];
  history.replaceState(null, "", link(path, { ...Object.fromEntries(addressQuery()), ...values }));
}
