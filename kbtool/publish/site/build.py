"""Building a site: read every file for search and backlinks, then write every page, on all cores."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from kbtool.cores import in_batches
from kbtool.graph.knowledge import Knowledge
from kbtool.index.snapshot import Progress, Snapshot
from kbtool.publish.site import overview, search
from kbtool.publish.site.attachments import Attachment, Sort
from kbtool.publish.site.backlinks import Mention, mentions_in
from kbtool.publish.site.context import Site
from kbtool.publish.site.folder import SiteFolder
from kbtool.publish.site.ignored import Ignored
from kbtool.publish.site.pages import write_attachment, write_page

_BATCH_SIZE = 10 * search.CHUNK_SIZE
_READING_SHARE = 4  # reading is about a quarter of the work


class Built(NamedTuple):
    folder: Path
    pages: int
    removed: int  # files of an earlier build
    ignored: list[str]  # the files that are left out only because git ignores them


class _Order(NamedTuple):
    """All that a worker is sent about the site. The record itself would take longer to send than to open."""

    root: Path
    folder: Path
    title: str | None
    include_ignored: bool

    def site(self, knowledge: Knowledge) -> Site:
        return Site(knowledge, self.folder, self.title, () if self.include_ignored else Ignored(self.root))


class _Read(NamedTuple):
    mentions: list[tuple[str, Mention]]
    postings: search.Postings
    digest: bytes


_open_sites: dict[_Order, Site] = {}  # a forked worker inherits its parent's


def build_site(
    knowledge: Knowledge,
    path: Path | None = None,
    title: str | None = None,
    progress: Progress | None = None,
    *,
    include_ignored: bool = False,
) -> Built:
    """Write the site to `path`, by default `site/` at the record's root."""
    folder = SiteFolder(knowledge, path or knowledge.root / "site")
    order = _Order(knowledge.root, folder.path, title, include_ignored)
    site = _open_sites[order] = order.site(knowledge)
    try:
        return _Build(site, order, folder, progress).run()
    finally:
        del _open_sites[order]


class _Build:
    def __init__(self, site: Site, order: _Order, folder: SiteFolder, progress: Progress | None) -> None:
        self._site = site
        self._order = order
        self._folder = folder
        self._progress = progress
        self._paths = list(site.knowledge.snapshot.sources)
        self._done = 0

    def run(self) -> Built:
        site, folder = self._site, self._folder
        assets = {f"assets/{asset.name}": asset for asset in files(__package__).joinpath("static").iterdir()}
        pages = [*overview.PAGES, *map(site.addresses.of_file, self._paths)]
        folder.reserve([*assets, *pages, *search.chunk_names(len(self._paths))])
        for name, asset in assets.items():
            (folder.path / name).write_bytes(asset.read_bytes())
        _ = site.knowledge.standings, site.knowledge.links.intricate  # once, and not in each worker
        mentions, search_index = self._read()
        linked: set[Attachment] = set()
        items = [(path, mentions[path]) for path in self._paths]
        for attachments in in_batches(partial(_write_pages, self._order), items, _BATCH_SIZE):
            linked |= attachments
            self._advance(_READING_SHARE - 1)
        overview.write_overviews(site, search_index)
        linked = self._attach(linked)
        pages += [each.page for each in linked if each.page]
        ignored = site.left_out | {each.path for each in linked if each.sort is Sort.IGNORED}
        return Built(folder.path, len(pages), folder.finish(), sorted(ignored))

    def _read(self) -> tuple[dict[str, list[Mention]], dict[str, Any]]:
        mentions: dict[str, list[Mention]] = defaultdict(list)
        postings, digest = search.new_postings(), hashlib.sha256()
        for read in in_batches(partial(_read_files, self._order), list(enumerate(self._paths)), _BATCH_SIZE):
            for cited, mention in read.mentions:
                mentions[cited].append(mention)
            for word, found in read.postings.items():
                postings[word].extend(found)
            digest.update(read.digest)
            self._advance(1)
        shards = list(search.shards(postings))
        self._folder.reserve(search.shard_names(len(shards)))
        search.write_shards(self._folder.path, postings, shards)
        return mentions, search.describe_index(self._site.knowledge, shards, digest.hexdigest()[:12])

    def _attach(self, linked: set[Attachment]) -> set[Attachment]:
        """Copy the linked files, and those that they link to in turn. Returns them all."""
        site = self._site
        done: set[Attachment] = set()
        while linked := (linked | site.attachments.take_linked()) - done:
            self._folder.reserve(filter(None, (name for each in linked for name in (each.copy, each.page))))
            for attachment in linked:
                if attachment.copy:
                    site.attachments.copy(attachment)
                if attachment.page:
                    write_attachment(site, attachment)
            done |= linked
        return done

    def _advance(self, shares: int) -> None:
        total = len(self._paths) * _READING_SHARE
        self._done = min(total, self._done + shares * _BATCH_SIZE)
        if self._progress:
            self._progress(self._done, total)


def _site_for(order: _Order) -> Site:
    if order not in _open_sites:
        _open_sites[order] = order.site(Knowledge(Snapshot(order.root)))
    return _open_sites[order]


def _read_files(order: _Order, numbered: list[tuple[int, str]]) -> _Read:
    site = _site_for(order)
    indexer = search.Indexer(site.knowledge, site.addresses, site.badges)
    read = [(number, path, *site.knowledge.snapshot.front_matter(path)) for number, path in numbered]
    for start in range(0, len(read), search.CHUNK_SIZE):
        indexer.add_chunk(site.folder, read[start : start + search.CHUNK_SIZE])
    mentions = [mention for file in read for mention in mentions_in(site.knowledge, *file[1:]).items()]
    return _Read(mentions, indexer.postings, indexer.digest.digest())


def _write_pages(order: _Order, items: list[tuple[str, list[Mention]]]) -> set[Attachment]:
    site = _site_for(order)
    for path, mentions in items:
        write_page(site, path, mentions)
    return site.attachments.take_linked()
