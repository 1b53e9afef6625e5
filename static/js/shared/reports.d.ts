/** What the REST API says of reports and follow-up, as far as the pages use it. */

interface Sighting {
  study_id: number;
  series_id: number;
  date: string | null;
  slice_mm: number;
  point_mm: Triple;
  diameter_mm: number;
  volume_mm3: number | null;
  solid_mm: number | null;
  type: string | null;
  category: string | null;
}

interface ReportedNodule {
  id: string;
  number: number;
  course: "new" | "growing" | "stable" | "smaller" | "gone" | "first_seen" | "not_shown" | "unconfirmed";
  mark_key: string | null;
  now: Sighting | null;
  earlier: Sighting[];
}

interface Question {
  name: string;
  text: string;
  nodule_id: string | null;
}

interface Place {
  point_mm: Triple | null;
  series_id: number;
  prior_point_mm: Triple | null;
  prior_series_id: number | null;
}

interface Drafted {
  report: { signed_at: string | null; guideline: string | null; assessment: object | null; other_finding: string | null; facts: object; nodules: ReportedNodule[] };
  wording: {
    patient: string;
    exam: string;
    standing: string;
    before: Record<string, string[]>;
    columns: string[];
    rows: string[][];
    after: Record<string, string[]>;
  };
  flags: string[];
  questions: Question[];
  answers: { override: Record<string, unknown> | null; nodules: Record<string, Record<string, unknown>> } | null;
  places: Record<string, Place>;
  aligning: boolean;
  unreviewed: number;
  complete: boolean;
  digest: string;
}

interface Alignment extends Voxels {
  stage: "waiting" | "done" | "failed";
  trustworthy: boolean;
  shifts_mm: number[];
}

interface PatientHistory {
  patient: Person;
  exams: { study: Study; reports: { read_id: number; signed_by: string; impression: string[]; flags: string[] }[] }[];
  nodules: { read_id: number; site: string; change: string[]; nodule: ReportedNodule }[];
}

interface FollowUp {
  id: number;
  read_id: number;
  study_id: number;
  patient: Person;
  acquired_at: string | null;
  late_prior: boolean;
  withheld: boolean;
  category: string | null;
  recommendation: string;
  due_on: string;
  overdue_on: string;
  optional: boolean;
  work_up: boolean;
  closed_at: string | null;
  closed_by: string | null;
  outcome: string | null;
  reason: string | null;
}
