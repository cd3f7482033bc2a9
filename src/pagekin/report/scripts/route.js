// Addresses of views, such as #/pages?q=bread. All that a view shows follows from its address.

function address(view, options = {}) {
  const given = Object.entries(options).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given).toString().replaceAll("%2F", "/");
  return `#/${view}${query && `?${query}`}`;
}

function currentRoute() {
  const [, view = "", query = ""] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return { view, options: Object.fromEntries(new URLSearchParams(query)) };
}

/** Put a filter or the like in the address, so that it can be shared, without a step in the history. */
function remember(changed) {
  const { view, options } = currentRoute();
  history.replaceState(history.state, "", address(view, { ...options, ...changed }));
}

const pageAddress = (page) => address("page", { url: page.url });
const topicAddress = (topic) => address("topic", { id: topic.cluster });
