"""The web page.

site.py   serves `static/` under a content security policy
static/   the page: ES modules and CSS, used as they are written. `scripts/main.js` has their map
plots/    reduces a job's draws to what the sampler's plots show. A fit's picture comes from `app/pictures/`
"""
