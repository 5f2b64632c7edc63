package diag

// Code names a kind of problem. Programs read codes in JSON, so their values never change.
type Code string

// The text of a spec or a delta.
const (
	Encoding             Code = "encoding"
	ConflictMarker       Code = "conflict_marker"
	UnclosedFence        Code = "unclosed_fence"
	UnclosedComment      Code = "unclosed_comment"
	StrayFence           Code = "stray_fence"
	OutsideSection       Code = "outside_section"
	NoRequirement        Code = "no_requirement"
	NoRequirements       Code = "no_requirements"
	NotAHeading          Code = "not_a_heading"
	DeltaHeading         Code = "delta_heading"
	DuplicateRequirement Code = "duplicate_requirement"
	Contradiction        Code = "contradiction"
	BadRename            Code = "bad_rename"
	RemovedScenario      Code = "removed_scenario"
	NoKeyword            Code = "no_keyword"
	NoScenario           Code = "no_scenario"
	NoSteps              Code = "no_steps"
)

// The merge.
const (
	NothingRecognised  Code = "nothing_recognised"
	UnknownRequirement Code = "unknown_requirement"
	AlreadyRemoved     Code = "already_removed"
	LabelTaken         Code = "label_taken"
	PartialText        Code = "partial_text"
	NotMerged          Code = "not_merged"
	LineLost           Code = "line_lost"
	LineNotMerged      Code = "line_not_merged"
	UnmergedFile       Code = "unmerged_file"
	MergeCheck         Code = "merge_check"
	NotCheckedOut      Code = "not_checked_out"
	Overlap            Code = "overlap"
	Conflict           Code = "conflict"
	EditedSince        Code = "edited_since"
	MergeUndone        Code = "merge_undone"
)

// A change's artifacts.
const (
	Missing            Code = "missing"
	Empty              Code = "empty"
	Attachment         Code = "attachment"
	OtherVersion       Code = "other_version"
	NotDescription     Code = "not_description"
	SkipSpecs          Code = "skip_specs"
	NestedChange       Code = "nested_change"
	LooseSpec          Code = "loose_spec"
	Inbox              Code = "inbox"
	NoTasks            Code = "no_tasks"
	StrayTask          Code = "stray_task"
	OpenTask           Code = "open_task"
	NoVerdict          Code = "no_verdict"
	VerdictsDisagree   Code = "verdicts_disagree"
	VerificationFailed Code = "verification_failed"
	CriticalIssue      Code = "critical_issue"
)

// Gates.
const (
	NotApproved        Code = "not_approved"
	AgentQuestion      Code = "agent_question"
	NoSuchLine         Code = "no_such_line"
	NotOffered         Code = "not_offered"
	ApprovalVoided     Code = "approval_voided"
	RevisionRequested  Code = "revision_requested"
	ContradictoryTicks Code = "contradictory_ticks"
	UnknownTick        Code = "unknown_tick"
	TickIgnored        Code = "tick_ignored"
	Untrusted          Code = "untrusted"
	Waived             Code = "waived"
	InAgent            Code = "in_agent"
)

// Runs and hooks.
const (
	Running         Code = "running"
	Unverified      Code = "unverified"
	RunFailed       Code = "run_failed"
	CommandFailed   Code = "command_failed"
	Internal        Code = "internal_error"
	HookFailed      Code = "hook_failed"
	SkillResolution Code = "skill_resolution"
	NothingReady    Code = "nothing_ready"
	NoAgent         Code = "no_agent"
)

// Configs, schemas and skills.
const (
	BadYAML         Code = "bad_yaml"
	BadConfig       Code = "bad_config"
	BadSchema       Code = "bad_schema"
	UnknownSchema   Code = "unknown_schema"
	UnknownArtifact Code = "unknown_artifact"
	SchemaCycle     Code = "schema_cycle"
	UnknownGate     Code = "unknown_gate"
	BadSkill        Code = "bad_skill"
	ToolConfig      Code = "tool_config"
)

// Reading and writing files.
const (
	Unreadable  Code = "unreadable"
	ReadFailed  Code = "read_failed"
	NotAFile    Code = "not_a_file"
	LinkOutside Code = "link_outside"
	TooLarge    Code = "too_large"
	TooDeep     Code = "too_deep"
	DiskFull    Code = "disk_full"
	ReadOnly    Code = "read_only"
	Changed     Code = "changed"
)

// Stored records.
const (
	NewerFormat    Code = "newer_format"
	BadBase        Code = "bad_base"
	BadReceipt     Code = "bad_receipt"
	BadJournal     Code = "bad_journal"
	GarbledState   Code = "garbled_state"
	Interrupted    Code = "interrupted"
	HistoryDamaged Code = "history_damaged"
	HistoryGone    Code = "history_gone"
	NotInHistory   Code = "not_in_history"
	NotInCommit    Code = "not_in_commit"
	UnknownCommit  Code = "unknown_commit"
)

// The user's git.
const (
	GitFailed    Code = "git_failed"
	GitBusy      Code = "git_busy"
	BranchCommit Code = "branch_commit"
)

// Stores.
const (
	StoreDown   Code = "store_down"
	StoreLost   Code = "store_lost"
	StoreBehind Code = "store_behind"
	DamagedCopy Code = "damaged_copy"
	StaleChange Code = "stale_change"
	// UnknownStore is for one of the OpenSpec CLI's.
	UnknownStore Code = "unknown_store"
)

// Commands and the daemon.
const (
	Usage          Code = "usage"
	Failed         Code = "failed"
	Declined       Code = "declined"
	NotConfirmed   Code = "not_confirmed"
	NoFolder       Code = "no_folder"
	NoProject      Code = "no_project"
	UnknownItem    Code = "unknown_item"
	UnknownPhase   Code = "unknown_phase"
	Archived       Code = "archived"
	BadName        Code = "bad_name"
	NameTaken      Code = "name_taken"
	OtherProject   Code = "other_project"
	AlreadyWatched Code = "already_watched"
	AlreadyRunning Code = "already_running"
	NoDaemon       Code = "no_daemon"
	WatchLimit     Code = "watch_limit"
	Service        Code = "service"
)

// A change's code.
const (
	BadEvidence    Code = "bad_evidence"
	Finding        Code = "finding"
	CodeConflict   Code = "code_conflict"
	CodeUnreadable Code = "code_unreadable"
	CannotLand     Code = "cannot_land"
	SetAside       Code = "set_aside"
	NotTested      Code = "not_tested"
	Unproven       Code = "unproven"
	NoCommands     Code = "no_commands"
	OldReport      Code = "old_report"
	NoWorkspace    Code = "no_workspace"
	WorkspaceKept  Code = "workspace_kept"
	Parked         Code = "parked"
	CannotDrop     Code = "cannot_drop"
)

// Teams.
const (
	WaitsForOther     Code = "waits_for"
	UnknownDependency Code = "unknown_dependency"
	DependencyCycle   Code = "dependency_cycle"
	Bypassed          Code = "gates_bypassed"
	MergeSkipped      Code = "merge_skipped"
	EditedByHand      Code = "edited_by_hand"
	NoChange          Code = "no_change"
	Elsewhere         Code = "errors_elsewhere"
	Shallow           Code = "shallow_clone"
)
