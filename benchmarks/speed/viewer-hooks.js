/** Gives Lungmark's viewer the hooks that cornerstone/page.js has. */

const frame = () => new Promise(requestAnimationFrame);
const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const module = (name) => import(`/static/js/viewer/${name}.js`);

new MutationObserver(async (_, observer) => {
  if (document.getElementById("axial-image")?.ariaBusy !== "false") return;
  observer.disconnect();
  window.firstImageMs = performance.now();
  const [{ state, watch }, { setWindow }] = await Promise.all([module("store"), module("image/view")]);
  watch(["loaded"], () => state.loaded === 1 && (window.loadedMs ??= performance.now()));
  window.steps = {
    scroll: () => (press("ArrowUp"), frame()),
    window: (i) => (setWindow({ width: 1500 + 10 * i, level: -600 }), frame()),
    mip: () => (press("ArrowDown"), frame()),
  };
  window.beginMip = () => (press("f"), frame());
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
