// The parts of the server's JSON that the page reads. GET /doc has the whole.

type Child = Node | string | number | false | null | undefined | Child[];

/** A screen. It hears of every event, and is refreshed whenever its data may have changed unheard. */
interface View { element: HTMLElement; refresh(): void; hear(event: ReeveEvent): void }

interface ReeveEvent { seq?: number; parent?: number; sessionID?: string; time: number; kind: string; data: any }
interface Usage { input: number; output: number; reasoning: number; cache: { read: number; write: number } }
interface Session {
  id: string; parentID?: string; title: string; agent?: string; model?: { providerID: string; modelID: string };
  project: string; directory: string; state: string; created: number; updated: number; usage: Usage; cost: number; undone?: unknown[];
}
interface Call { id: string; tool: string; args: string }
interface Part { type: string; text?: string; synthetic?: boolean; call?: Call; file?: { name?: string; mime: string; data: string } }
interface Message {
  id: string; role: string; parts?: Part[]; source?: string; start: number; end?: number;
  result?: { callID: string; failed?: boolean; title?: string; detail?: { diff?: string; sessionId?: string; exit?: number | null } };
}
interface Question { question: string; header?: string; multiple?: boolean; options?: { label: string; description?: string }[] }
interface Approval { tool: string; key: string; targets?: string[]; preview?: string; rule: string; always?: string[] }
interface Ask { id: string; sessionID: string; agent: string; approval?: Approval; questions?: Question[]; plan?: string }
interface FileDiff { file: string; patch: string; additions: number; deletions: number; status?: string; renamedFrom?: string; mode?: string; sameContent?: boolean }
interface Activity { session: Session; since: number; asks: number; cost: number; branch?: string; verdict?: string; error?: string }
interface Problem { path: string; reason: string }
interface Rewound { prompt: string; short?: boolean; spared?: Problem[]; failed?: Problem[]; notes?: string[] }

interface Comparison { name: string; base?: string; files: FileDiff[] }
interface Whereabouts { dir: string; branch?: string; worktree?: string; withheld?: string[] }
interface Worktree { name: string; branch: string; root: string; into: string; commits: number; uncommitted: number }
interface Task { id: string; description: string; agent?: string; state: string; ended?: number }
interface Context { used: number; parts: { name: string; tokens: number }[] | null }
interface Provider { id: string; offered?: boolean; signIn?: string }
interface Offer { from: string; program: string; sessions: number }
interface Backlog { steers?: string[]; queued?: { id: string; text: string }[]; cutOff?: { id: string; text: string }[] }

/** Where a command is carried out, if not in the page's own project. */
interface Where { session?: string; dir?: string }
/** A prompt that is being written. Steered says that this page has sent words which the model may not have read. */
interface Draft {
  text: string; check: string; agent: string; model: string; mode: string; worktree: string; steered: boolean;
  media: { name: string; mime: string; data: string }[];
}
/** The id and the pieces of the reply that is arriving, and the output of each running call. */
interface Recap { reply: string; streamed: Record<string, string>; calls: Map<string, string> }

interface Check { run?: string; file?: string; absent?: string; judge?: string }
interface Evidence { source: string; content: string; passed: boolean; reason?: string; exit?: number; seconds: number }
interface Criterion {
  id: string; state: string; owner: string; status: string; baseline?: string;
  checks?: Check[]; evidence?: Evidence[]; amendments?: { reason: string; state: string }[];
}
interface ExperimentRun { tree: string; passed: boolean; bearing?: "for" | "against"; summary?: string; output?: string }
interface Experiment { check: string; finding: string; runs: ExperimentRun[] }
interface Challenge { outcome: string; note?: string; diff?: string; output?: string }
interface Receipt {
  version: number; experiments?: Experiment[]; challenge?: Challenge;
  verdict: string; reasons: string[]; summary?: string; tree: string; criteria: Criterion[]; attempts: number;
  changed: string[]; changedTests: string[]; volatile: string[]; flaky?: string[]; blocked?: string;
  denied: { agent: string; tool: string; target: string; rule: string }[]; tokens: Usage; cost: number; note: string;
}

interface Step { id: string; state?: string; prompt?: string; pattern?: string; blocked_by?: string[]; checks?: Check[] }
interface Attempt {
  label?: string; sessions?: string[]; rounds: number; passed: boolean; reason?: string; evidence?: Evidence[];
  report?: string; tree: string; patch?: string; tests: number; lines: number; usage?: Usage; cost?: number;
}
interface Outcome extends Attempt { base: string; losers?: Attempt[] }
interface Progress { step: string; status: string; attempt?: number; detail?: string; outcome?: Outcome }
interface Run { id: string; plan: { goal: string; steps: Step[] }; steps: Progress[]; end?: { verdict: string }; usage?: Usage; cost?: number }

interface Span { tool?: string; label: string; start: number; end: number; failed?: boolean; tokens?: number; cost?: number }
interface Lane { session: Session; spans: Span[]; failed?: boolean }
interface AuditEntry { time: string; session: string; agent: string; tool: string; target: string; rule: string; result: string; answer?: string }

interface MarkdownNode {
  kind: string;
  children?: MarkdownNode[];
  text?: string;
  address?: string;
  number?: string;
  task?: "active" | "completed";
  right?: boolean;
}
