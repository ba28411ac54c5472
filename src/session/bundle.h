#pragma once

namespace inlet {

/// In an installation that brings its own libraries, tells them where their plug-ins are and where
/// the host keeps its certificates, since the paths that were built into them lead nowhere. Sets
/// only the environment variables that the user has not. Elsewhere it does nothing.
void UseBundledFiles();

}  // namespace inlet
