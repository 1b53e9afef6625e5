// What the REST API answers, as far as the pages use it.

interface Page<Item> {
  items: Item[];
  total: number;
}

type Status = "queued" | "analysing" | "analysed" | "not_analysed" | "failed";
type Decision = "accept" | "reject" | "not_reported";
type Triple = [number, number, number];

interface Analysed {
  status: Status;
  status_reason: string | null;
  finding_count: number | null;
  limitations: string[];
}

interface Voxels {
  shape: Triple;
  spacing_mm: Triple;
  origin_mm: Triple;
}

interface Series extends Analysed, Voxels {
  id: number;
  pixels_dropped_at: string | null;
  acquisition: string;
  number: number | null;
  description: string;
  thickness_mm: number | null;
  filled_slices: number[];
  warnings: string[];
  is_primary: boolean;
  late: boolean;
}

interface Person {
  id: number;
  patient_id: string;
  issuer: string;
  name: string;
  birth_date: string | null;
  sex: string;
}

interface Study extends Analysed {
  id: number;
  patient: Person;
  sent_as: Person | null;
  is_prior: boolean;
  late_prior: boolean;
  accession: string;
  description: string;
  acquired_at: string | null;
  created_at: string;
  synthetic: boolean;
  read_state: "unread" | "draft" | "signed";
  assignees: { user_id: number; name: string; signed: boolean }[];
  blind: boolean;
  is_blinded: boolean;
  series: Series[];
}

interface Skipped {
  what: string;
  reason: string;
}

interface ImportResult {
  items: Study[];
  new_series: number;
  skipped: Skipped[];
}

interface Ball {
  x_mm: number;
  y_mm: number;
  z_mm: number;
  diameter_mm: number;
}

interface Outline extends Voxels {
  runs: number[];
}

interface Measurements {
  long_axis_mm: number;
  short_axis_mm: number;
  mean_diameter_mm: number;
  volume_mm3: number;
  mean_hu: number;
  solid_diameter_mm: number;
  side: string | null;
  suggested_type: string;
}

interface Nodule extends Ball {
  outline?: Outline | null;
  measurements?: Measurements | null;
  /** Set by the page while the outline has yet to come. */
  awaited?: boolean;
}

interface Description {
  type?: string | null;
  lobe?: string | null;
  calcification?: string | null;
  spiculated?: boolean | null;
  comment?: string | null;
}

interface Mark extends Nodule, Description {
  series_id: number;
  acquisition?: string;
}

interface Finding extends Nodule {
  id: number;
  score: number;
  blocks: Triple[];
  texture: Record<string, number>;
}

interface Analysis {
  id: number;
  model_id: number;
  threshold: number;
  limitations: string[];
  items: Finding[];
}

interface Read {
  id: number;
  reader: string;
  revision: number;
  signed_at: string | null;
  complete: boolean;
  series_ids: number[];
  marks: Record<string, Mark>;
  verdicts: Record<number, Decision>;
  reasons: Record<number, string>;
  consensus: boolean;
  amends_id: number | null;
  amendment_reason: string | null;
  superseded: boolean;
  findings_withheld: boolean;
  added_by_cad: string[] | null;
}

interface Comparison {
  marks: Record<number, string | null>;
  differences: string[];
}

interface Stroke {
  action: "paint" | "erase";
  plane: PlaneName;
  path_mm: Triple[];
  radius_mm: number;
}

type Outlining = { series_id: number } & ({ action: "trace"; point_mm: Triple } | { action: "grow" | "shrink" } | Stroke);

interface Change {
  outlining?: Record<string, Outlining>;
  descriptions?: Record<string, Description | null>;
  reasons?: Record<number, string | null>;
  marks?: Record<string, Mark | null>;
  verdicts?: Record<number, Decision | null>;
}

interface Run {
  id: number;
  status: "queued" | "running" | "succeeded" | "failed" | "cancelled";
  progress: number;
  message: string;
}

interface Round {
  number: number;
  updates: { error: number; offered: number; kept: number; edited: boolean; retrained: boolean }[];
}

interface Epoch {
  member: number;
  number: number;
  loss: number;
  merit: number;
}

interface Saliency {
  width_mm: number;
  falls: number[][];
}

type Verdict = "better" | "no_worse" | "worse" | "too_little_evidence";

interface Rates {
  false_negative_rate: number | null;
  false_positive_rate: number | null;
}

interface Evaluation extends Rates {
  patients: number;
  nodules: number;
  nodules_found: number;
  findings_per_scan: number;
  false_findings_per_scan: number | null;
  cpm: number | null;
  froc: [number, number][];
}

interface Difference {
  value: number;
  low: number;
  high: number;
}

interface ModelComparison {
  created_at: string;
  active_id: number;
  synthetic: boolean;
  verdict: Verdict;
  reason: string;
  candidate: Evaluation | null;
  active: Evaluation | null;
  differences: Record<"cpm" | "sensitivity" | "false_findings_per_scan", Difference> | null;
}

interface Model {
  id: number;
  created_at: string;
  active: boolean;
  starter: boolean;
  profile: string;
  learner: string;
  threshold: number;
  synthetic: boolean;
  training: {
    series_ids?: number[];
    starter_id?: number | null;
    imported?: boolean;
    fine_tune?: boolean;
    share?: number;
    seed: number;
    version: string;
    positive_blocks: number;
    negative_blocks: number;
    unlabelled_blocks: number;
    threshold_patients: number;
    history: (Round | Epoch)[];
    rounds?: Rates[];
    learner_reason?: string;
  };
  comparison: ModelComparison | null;
  obstacle: string | null;
}

interface Promotion {
  created_at: string;
  model_id: number;
  replaced_id: number;
  user_id: number | null;
  override: string | null;
  rolled_back_at: string | null;
}

interface Acceptance {
  month: string;
  scanner: string;
  accepted: number;
  rejected: number;
  not_reported: number;
}

interface User {
  id: number;
  name: string;
  role: "radiologist" | "admin";
  disabled: boolean;
  has_password: boolean;
  single_sign_on: boolean;
}

interface Token {
  id: number;
  label: string;
  user: User;
  expires_at: string;
  created_at: string;
}
