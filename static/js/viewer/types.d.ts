type PlaneName = "axial" | "coronal" | "sagittal";
type Slab = "thin" | "mip" | "average";

interface Plane {
  right: number;
  down: number;
  across: number;
  flip: number;
}

/** Voxel counts, their spacing and the first one's centre, each as (x, y, z). */
interface Grid {
  size: number[];
  step: number[];
  origin: number[];
}

/** A zoom of 1 fits the image. `panMm` is from its middle, along the plane's two patient axes. */
interface View {
  zoom: number;
  panMm: number[];
}

interface Gauge {
  kind: "ruler" | "region";
  plane: PlaneName;
  from: Triple;
  to: Triple;
}

/** An earlier exam, as it is shown. `nudgeMm` is how far the reader has moved it from where it was aligned. */
interface Prior {
  study: Study;
  series: Series;
  grid: Grid;
  volume: import("./image/volume.js").Volume;
  alignment: Alignment | null;
  nudgeMm: number[];
}
