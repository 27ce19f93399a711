//! The socket, and how long a connection to it may last.

use std::{io, net::SocketAddr, time::Duration};

use axum::Router;
use axum_server::{
    Handle,
    accept::NoDelayAcceptor,
    tls_openssl::{OpenSSLAcceptor, OpenSSLConfig},
};
use tokio::{net::TcpListener, task::JoinHandle, time::timeout};

/// For the headers of a connection's first request.
const FIRST_REQUEST: Duration = Duration::from_secs(10);
/// For those of each later one. Load balancers keep idle connections for a minute, and fail a
/// request if the other side closes first.
const NEXT_REQUEST: Duration = Duration::from_secs(75);
/// For the requests that are left at the end.
const LAST_REQUESTS: Duration = Duration::from_secs(20);

pub struct Server {
    handle: Handle<SocketAddr>,
    task: JoinHandle<io::Result<()>>,
}

impl Server {
    /// Every request carries its peer's address as `ConnectInfo<SocketAddr>`.
    pub fn start(listener: TcpListener, tls: Option<OpenSSLConfig>, routes: Router) -> Self {
        let handle = Handle::new();
        let mut server = axum_server::Server::from_listener(listener)
            .handle(handle.clone())
            .http1_only()
            .first_request_timeout(FIRST_REQUEST);
        server.http_builder().http1().header_read_timeout(NEXT_REQUEST);
        let routes = routes.into_make_service_with_connect_info::<SocketAddr>();
        let task = match tls.map(OpenSSLAcceptor::new) {
            Some(tls) => tokio::spawn(server.acceptor(tls.acceptor(NoDelayAcceptor)).serve(routes)),
            None => tokio::spawn(server.acceptor(NoDelayAcceptor).serve(routes)),
        };
        Self { handle, task }
    }

    /// Closes the port and the idle connections, so that a proxy turns to another replica at once.
    /// Requests that have begun go on.
    pub fn close(&self) {
        self.handle.graceful_shutdown(None);
    }

    /// After [`Self::close`], waits a while for those requests to be answered.
    pub async fn drain(&mut self) {
        if !self.task.is_finished() && timeout(LAST_REQUESTS, &mut self.task).await.is_err() {
            tracing::warn!(count = self.handle.connection_count(), "requests are still open");
        }
    }
}
