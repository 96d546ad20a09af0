"""Search shows all that memory has on a query: on every page, in other forms of a word, and in other languages."""

import pytest

import dotmem
from dotmem.settings import Settings


@pytest.mark.parametrize("order", ["relevance", "newest", "oldest"])
@pytest.mark.parametrize("query", ["slow networks", "LESSON slow networks", ""])
def test_paging_shows_each_match_once(shop, order, query):
    shop.add(
        *(
            {
                "title": f"Upload {n} stalls on slow networks",
                "type": "lesson" if n % 3 else "bugfix",
                "body": "A lesson: " + "retry " * (n * 37 % 50),
                "created": f"2026-01-01T10:{n // 60:02}:{n % 60:02}Z",
            }
            for n in range(270)
        )
    )
    with dotmem.open(shop.root) as memory:
        whole = [hit.title for hit in memory.search(query, order=order, limit=1000)]
        paged = [
            hit.title for at in range(0, 280, 35) for hit in memory.search(query, order=order, limit=35, offset=at)
        ]
    assert paged == whole and len(set(whole)) == 270
    if order != "relevance":
        assert [int(title.split()[1]) for title in whole] == sorted(range(270), reverse=order == "newest")


def test_a_first_word_that_names_a_type_hides_nothing(shop):
    shop.add(
        {"title": "Checked the cookie", "type": "session"}, {"title": "A cookie outlives its session", "type": "bugfix"}
    )
    assert [hit["type"] for hit in shop.json("search", "SESSION cookie")] == ["session", "bugfix"]


FORMS = {
    "корзина": "Ошибка в корзине исправлена после отката",
    "новый": "Новые заказы теряются",
    "Datenbank": "Die Datenbankverbindung bricht nach einer Stunde ab",
    "Nachrichten": "Die Nachrichtzustellung dauert zu lange",
    "Fehler": "Ein Rundungsfehler im Warenkorb",
    "Haus": "Zwei Häuser stehen leer",
    "validação": "As validações falham sem aviso",
    "corregir": "Corregimos el precio del pedido",
    "paiement": "Les paiements échouent le dimanche",
    "kirjasto": "Kirjastossa on vanha versio",
    "huis": "Alle huizen zijn verkocht",
    "sipariş": "Siparişlerin toplamı yanlış",
    "παραγγελία": "Οι παραγγελίες χάνονται",
    "طلب": "تم إصلاح الطلبات المفقودة",
    "webho": "Webhooks are retried for a day",
    "configurat": "The configuration is read once",
}


def test_a_word_is_found_in_its_other_forms_by_its_start_and_in_a_compound(shop):
    shop.add(*({"title": title} for title in FORMS.values()))
    with dotmem.open(shop.root) as memory:
        assert {query: [hit.title for hit in memory.search(query)] for query in FORMS} == {
            query: [title] for query, title in FORMS.items()
        }


def test_the_word_itself_leads_and_english_is_not_stemmed_as_another_language(shop):
    notes = ["Die Datenbankverbindung bricht ab", "Die Datenbank ist voll", "The server is slow", "The service is down"]
    shop.add(*({"title": title} for title in notes))
    with dotmem.open(shop.root) as memory:
        assert [hit.title for hit in memory.search("Datenbank")] == notes[1::-1]
        assert [hit.title for hit in memory.search("server")] == ["The server is slow"]


@pytest.mark.parametrize(
    ("text", "is_advised"),
    [
        ("Die Rechnung {} wird jetzt erst nach dem Versand an den Kunden geschickt", True),
        ("請求書 {} は発送の後で送るように変更した", True),
        ("Invoice {} is now sent to the customer only after the order has shipped", False),
    ],
)
def test_memory_that_is_mostly_not_english_gets_the_advice_to_choose_a_model(shop, text, is_advised):
    shop.add(*({"title": text.format(number)} for number in range(6)))
    default = {"DOTMEM_EMBEDDING_MODEL": Settings.embedding_model}
    for command in ("status", "doctor"):
        assert ("potion-multilingual" in shop.dotmem(command, env=default, code=None).stdout) == is_advised
    assert shop.json("status")["search_advice"] is None
