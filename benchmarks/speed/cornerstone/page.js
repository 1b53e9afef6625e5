/** The least that shows a series in Cornerstone3D, with the same hooks as the benchmark gives Lungmark. */

import * as core from "@cornerstonejs/core";
import loader from "@cornerstonejs/dicom-image-loader";

const { Events, ViewportType, BlendModes, RequestType } = core.Enums;
const asked = new URLSearchParams(location.search);
const element = document.getElementById("view");
const ids = Array.from({ length: Number(asked.get("count")) }, (_, z) => `wadouri:${location.origin}/scan/${z}.dcm`);
const middle = ids.length >> 1;

const rendered = (action) =>
  new Promise((done) => {
    element.addEventListener(Events.IMAGE_RENDERED, done, { once: true });
    action();
  });

Object.assign(element.style, { width: `${asked.get("width")}px`, height: `${asked.get("height")}px` });
core.init();
core.setUseCPURendering(asked.has("cpu"));
loader.init({ maxWebWorkers: navigator.hardwareConcurrency });
core.imageLoadPoolManager.setMaxSimultaneousRequests(RequestType.Prefetch, 6);
const engine = new core.RenderingEngine("engine");
engine.enableElement({ viewportId: "view", element, type: ViewportType.STACK });
let viewport = engine.getViewport("view");

await viewport.setStack(ids, middle);
await rendered(() => viewport.render());
window.firstImageMs = performance.now();
await Promise.all(core.imageLoader.loadAndCacheImages(ids));
window.loadedMs = performance.now();

window.steps = {
  scroll: (i) => rendered(() => viewport.setImageIdIndex(middle + 1 + i)),
  window: (i) => rendered(() => (viewport.setProperties({ voiRange: { lower: -1350, upper: 150 + 10 * i } }), viewport.render())),
  mip: () => rendered(() => viewport.scroll(1)),
};
window.beginMip = async () => {
  engine.enableElement({ viewportId: "view", element, type: ViewportType.ORTHOGRAPHIC });
  viewport = engine.getViewport("view");
  const volume = await core.volumeLoader.createAndCacheVolumeFromImages("volume", ids);
  await viewport.setVolumes([{ volumeId: volume.volumeId, blendMode: BlendModes.MAXIMUM_INTENSITY_BLEND, slabThickness: 10 }]);
  await rendered(() => viewport.render());
};
