//! The single rights, and the roles that Weir ships.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

#[derive(
    Clone, Copy, Debug, Display, VariantArray, PartialEq, Eq, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Right {
    /// Topics, groups, offsets, lag, moves and runs. Every other right includes it.
    View,
    /// Keys, values and headers, in a topic or in a backup.
    ReadRecords,
    /// By offset, by time or by a purge.
    DeleteRecords,
    /// From a backup, and with them the topic if its deletion is undone.
    RestoreRecords,
    /// Recreating one too.
    DeleteTopics,
    CreateTopics,
    ResetOffsets,
    DeleteOffsets,
    DeleteGroups,
    MovePartitions,
    CancelMoves,
    CancelAll,
    Throttle,
    ElectLeaders,
    RecoverRuns,
    /// Applying without the approval that a plan needs.
    BreakGlass,
    ReadAudit,
    /// Listing and revoking other people's API tokens.
    ManageTokens,
}

impl Right {
    pub const VIEWER: &[Self] = &[Self::View];
    /// All but the last three.
    pub const OPERATOR: &[Self] = Self::ADMIN.split_at(Self::BreakGlass as usize).0;
    pub const ADMIN: &[Self] = Self::VARIANTS;

    /// Whether plans are made under it.
    pub fn is_operation(self) -> bool {
        !matches!(
            self,
            Self::View
                | Self::ReadRecords
                | Self::RecoverRuns
                | Self::BreakGlass
                | Self::ReadAudit
                | Self::ManageTokens
        )
    }

    /// Such an operation needs no approval unless it is named.
    pub fn is_for_incidents(self) -> bool {
        matches!(self, Self::CancelMoves | Self::CancelAll | Self::Throttle)
    }

    /// It holds only in a role that covers every topic.
    pub fn is_cluster_wide(self) -> bool {
        matches!(self, Self::CancelAll | Self::RecoverRuns)
    }

    /// It holds only in a role with no limit of any kind.
    pub fn is_console_wide(self) -> bool {
        matches!(self, Self::ReadAudit | Self::ManageTokens)
    }
}
