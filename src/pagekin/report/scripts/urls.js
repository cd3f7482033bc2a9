// Finding a page from its URL, however that is pasted. It is a looser form of urls/identity.py.

const URL_PARTS = /^((?:https?:)?\/\/)?([^/?#]*)([^?#]*)\??([^#]*)/i; // scheme, host or first folder, path, query
const SPELLING = /(?:\/(?:index|default)\.[a-z]+|\.html?|\/+)$/i;

/** The `host`, `path` and `params` of a URL, with the spellings of one page folded. Null for other text. */
const folded = memoized((text) => {
  const [, scheme, first, rest, query] = text.trim().match(URL_PARTS);
  const host = first.toLowerCase().replace(/^www\.|:\d+$/g, "");
  const hasHost = scheme || summary.hosts?.includes(host) || (rest && /[.:]/.test(first));
  if (!hasHost && !rest) return null;
  return {
    host: hasHost ? host : "",
    path: readable(hasHost || !first ? rest : `/${first}${rest}`)
      .normalize()
      .replace(SPELLING, ""),
    params: query ? [...new URLSearchParams(query)].map(String) : [],
  };
});

/** Whether `pasted` leads to `known`, both folded. It may add parameters, as those that track clicks do. */
const leadsTo = (pasted, known) =>
  pasted.path === known?.path &&
  (!pasted.host || !known.host || pasted.host === known.host) &&
  known.params.every((param) => pasted.params.includes(param));

/** The page that any spelling of its URL names. "/?p=7" is that page and not "/", if both exist. */
function findPage(text) {
  const pasted = folded(text);
  if (pageByUrl.has(text) || !pasted) return pageByUrl.get(text);
  const found = namedPages.filter((page) => leadsTo(pasted, folded(page.url)));
  return ranked(found, (page) => 1 + folded(page.url).params.length)[0];
}

/** A test for the URLs that `text` is a spelling of, dead ones too. Null if it is no URL. */
function sameUrlAs(text) {
  const [pasted, page] = [folded(text), findPage(text)];
  const params = page ? folded(page.url).params.length : 0;
  return pasted && ((url) => leadsTo(pasted, folded(url)) && folded(url).params.length >= params);
}
