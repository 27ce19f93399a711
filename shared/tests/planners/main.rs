//! Properties of the planners and steps, on made-up clusters. Real brokers are tested in `e2e`.

mod deleting;
mod moving;
mod resetting;
mod restoring;
mod undoing;
mod world;
