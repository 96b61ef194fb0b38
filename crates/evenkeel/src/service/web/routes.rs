//! The page, the API and the metrics, all behind one gate.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::HttpBody;
use axum::extract::{self, Path, RawQuery, Request};
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Extension, Json, Router};
use evenkeel_core::Stored;
use evenkeel_core::forecast::ForecastPlan;
use serde_json::json;

use super::access::Right;
use super::{Site, metrics};
use crate::render::status;
use crate::service::state::Look;
use crate::service::{Shared, State};
use crate::{html, output};

type AtSite = extract::State<Arc<Site>>;
type Peer = Extension<SocketAddr>;

/// No request needs a body, but some clients send an empty document.
const MOST_BODY_BYTES: u64 = 1024;
const SAFETY_HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub fn router(site: Arc<Site>) -> Router {
    let asset = |kind: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    Router::new()
        .route("/", get(page))
        .route("/assets/page.css", asset("text/css; charset=utf-8", html::STYLE))
        .route("/assets/map.js", asset("text/javascript; charset=utf-8", html::MAP_SCRIPT))
        .route("/assets/service.js", asset("text/javascript; charset=utf-8", html::SERVICE_SCRIPT))
        .route("/healthz", get(health))
        .route("/metrics", reading(metrics::response))
        .route("/api/v1/status", reading(|state| Json(state).into_response()))
        .route("/api/v1/history", reading(|state| Json(json!({ "runs": *state.history })).into_response()))
        .route("/api/v1/nodes", reading(|state| of_look(&state, nodes)))
        .route("/api/v1/plan", reading(|state| of_look(&state, plan)))
        .route(
            "/api/v1/pause",
            post(async |site, peer| command(site, peer, "Paused".into(), |it| it.set_paused(true))),
        )
        .route(
            "/api/v1/resume",
            post(async |site, peer| command(site, peer, "Resumed".into(), |it| it.set_paused(false))),
        )
        .route("/api/v1/plans/{id}/approve", post(approve))
        .fallback(async || {
            refusal(StatusCode::NOT_FOUND, "there is no such page; the API starts at /api/v1/status")
        })
        .layer(middleware::from_fn_with_state(Arc::clone(&site), gate))
        .with_state(site)
}

async fn gate(site: AtSite, request: Request, next: Next) -> Response {
    let mut response = match turned_away(&site, &request) {
        Some(refusal) => refusal,
        None => next.run(request).await,
    };
    for (name, value) in SAFETY_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn turned_away(site: &Site, request: &Request) -> Option<Response> {
    let (access, path) = (site.access.read(), request.uri().path());
    if let Some(objection) = access.objection(request) {
        return Some(refusal(StatusCode::FORBIDDEN, objection));
    }
    let needed = match *request.method() {
        // These say nothing of the cluster, and are fetched by those who can send no token.
        Method::GET | Method::HEAD if path == "/healthz" || path.starts_with("/assets/") => Right::None,
        Method::GET | Method::HEAD => Right::Read,
        _ => Right::Command,
    };
    if access.right(request.headers()) < needed {
        let body = match needed {
            Right::Read if path == "/" => html_response(html::sign_in_page()),
            Right::Read => {
                refusal(StatusCode::UNAUTHORIZED, "this needs a token; send `Authorization: Bearer TOKEN`")
            }
            _ => refusal(
                StatusCode::UNAUTHORIZED,
                "this needs the token that may command, as `Authorization: Bearer TOKEN`",
            ),
        };
        return Some((StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], body).into_response());
    }
    let is_large = request.body().size_hint().lower() > MOST_BODY_BYTES;
    is_large.then(|| refusal(StatusCode::PAYLOAD_TOO_LARGE, "no request takes a body; leave it out"))
}

fn refusal(status: StatusCode, error: &str) -> Response {
    (status, Json(json!({ "error": error }))).into_response()
}

fn html_response(page: askama::Result<String>) -> Response {
    page.map(Html).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR).into_response()
}

/// A large cluster takes a while to write out, and a pause must not wait for that.
async fn written(site: &Site, write: impl FnOnce(State) -> Response + Send + 'static) -> Response {
    let state = site.shared.state().clone();
    tokio::task::spawn_blocking(|| write(state))
        .await
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
        .into_response()
}

fn reading(write: fn(State) -> Response) -> MethodRouter<Arc<Site>> {
    get(async move |site: AtSite| written(&site, write).await)
}

async fn page(site: AtSite, RawQuery(query): RawQuery) -> Response {
    let seen = query.and_then(|query| query.strip_prefix("seen=")?.parse().ok());
    written(&site, move |state| html_response(html::service_page(&state, seen))).await
}

async fn health(site: AtSite) -> (StatusCode, &'static str) {
    match site.shared.state().is_reachable() {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the cluster has not answered\n"),
    }
}

fn of_look(state: &State, write: fn(&Look) -> Response) -> Response {
    let unseen =
        || refusal(StatusCode::SERVICE_UNAVAILABLE, "the cluster has not been seen yet; see /api/v1/status");
    state.look.as_deref().map_or_else(unseen, write)
}

fn nodes(look: &Look) -> Response {
    Json(status::document(&look.snapshot, &look.plan)).into_response()
}

fn plan(look: &Look) -> Response {
    Json(ForecastPlan { plan: look.plan.clone(), forecast: look.forecast.clone() }.labelled()).into_response()
}

async fn approve(site: AtSite, peer: Peer, Path(id): Path<String>) -> Response {
    command(site, peer, format!("Plan {id} was approved"), |shared| shared.approve(&id))
}

fn command(
    site: AtSite,
    peer: Peer,
    done: String,
    act: impl FnOnce(&Shared) -> Result<(), &'static str>,
) -> Response {
    if let Err(error) = act(&site.shared) {
        return refusal(StatusCode::CONFLICT, error);
    }
    output::log_event("info", "command", &format!("{done} from {}.", peer.ip()));
    Json(site.shared.state().clone()).into_response()
}
