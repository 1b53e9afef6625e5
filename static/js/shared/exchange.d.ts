/** What the REST API says of patients and of the PACS, as far as the pages use it. */

interface Patient extends Person {
  studies: Study[];
}

interface Correction {
  id: number;
  study_id: number;
  accession: string;
  stored: Person;
  claimed: Person;
  new_images: number;
}

interface IdentityChange {
  created_at: string;
  act: "merged" | "split" | "corrected" | "declined";
  by: string;
  reason: string;
  before: Person;
  after: Person;
  study_ids: number[];
}

interface PeerName {
  id: number;
  name: string;
  searchable: boolean;
  takes_results: boolean;
  deidentify: boolean;
}

interface Peer extends PeerName {
  address: { url?: string; host?: string; port?: number; ae_title?: string; retrieve_by?: string };
  priors: number;
  send_signed: boolean;
  send_unverified: boolean;
  has_authorization: boolean;
}

interface FoundStudy {
  study_uid: string;
  patient: Person;
  accession: string;
  description: string;
  acquired_at: string | null;
  images: number | null;
  study_id: number | null;
}

interface Errand {
  id: number;
  created_at: string;
  peer: string;
  state: "waiting" | "done" | "failed" | "cancelled";
  due_at: string;
  fault: string | null;
}

interface Fetch extends Errand {
  study_uid: string | null;
  prior_of_id: number | null;
  study_id: number | null;
  arriving: boolean;
}

interface Delivery extends Errand {
  study_id: number;
  patient: Person;
  read_id: number | null;
  objects_stored: number;
}

interface Arrival {
  id: number;
  created_at: string;
  label: string;
  images: number;
  due_at: string | null;
  fault: string | null;
}

interface Listener {
  listening: boolean;
  fault: string | null;
  turned_away: string | null;
  turned_away_at: string | null;
}

interface Troubles {
  deliveries: number;
  fetches: number;
  arrivals: number;
  corrections: number;
  listener_is_down: boolean;
}
